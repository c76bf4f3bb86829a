"""Tree to standard layout, and the proof that nothing else changed. Nothing here knows about schemas."""
