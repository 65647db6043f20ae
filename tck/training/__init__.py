"""Wires the stages together for `train`: what to read, which embedder to fit, and what to save."""
