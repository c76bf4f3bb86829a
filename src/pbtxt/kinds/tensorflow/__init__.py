"""Ops, graphs, dtypes and shapes, over wire bytes. Nothing here knows about text positions."""
