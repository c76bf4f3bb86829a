"""The release that each descriptor set comes from. Written by scripts/bundle_catalogue.py."""

RELEASES = {
    "triton": "2.76",
    "mediapipe": "0.10.21",
    "detection": "of February 2023",
    "caffe": "1.0",
    "onnx": "1.24",
    "serving": "2.21",
    "metadata": "1.21",
    "tensorboard": "2.22",
    "tensorflow": "2.22.1",
}
