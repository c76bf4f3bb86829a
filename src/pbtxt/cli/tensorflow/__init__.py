"""The commands for TensorFlow alone."""
