"""The model configs of NVIDIA's Triton server."""
