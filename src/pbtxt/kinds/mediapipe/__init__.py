"""MediaPipe's calculator graphs."""
