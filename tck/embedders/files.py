"""The files that every embedder leaves in a model's folder."""

KERAS_FILE = "embedder.keras"
ONNX_FILE = "embedder.onnx"
REFERENCE_FILE = "reference.npz"  # some inputs, with the Keras network's outputs for them
