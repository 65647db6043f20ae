"""The small network that finds: its targets, its layers, its training and its ONNX graph."""
