"""Text to a lossless, error-tolerant tree. Nothing here knows about schemas."""
