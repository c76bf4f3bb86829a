"""The kinds of file that we know more of than their schema."""
