"""Editing text from Python, with its comments and layout kept."""
