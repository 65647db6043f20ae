"""The files that every embedder leaves in a model's folder."""

KERAS_FILE = "embedder.keras"
ONNX_FILE = "embedder.onnx"
