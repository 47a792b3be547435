"""PyTorch recipes that write pysub's ONNX model files. Needs the `train` extra; a run never imports this."""
