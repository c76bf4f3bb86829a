"""A toy kind of file. The test copies this folder into `kinds/`."""
