"""The default embedder of a model with zones."""
