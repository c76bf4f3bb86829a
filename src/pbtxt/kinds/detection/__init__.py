"""The label maps and pipelines of TensorFlow's object detection API."""
