"""Exported graphs: ONNX, SavedModel, and the checks that they agree with the model."""
