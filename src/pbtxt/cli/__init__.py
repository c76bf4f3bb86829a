"""The `pbtxt` command."""
