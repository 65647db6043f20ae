"""Cameras by their addresses: looking through them, gathering their frames, and the settings for `tck watch`."""
