"""Pretrained networks, through keras-hub."""
