"""Descriptors, bundled or from the user, and which type a file is. Nothing here knows about ops."""
