"""Recognition, on NumPy and ONNX Runtime alone."""
