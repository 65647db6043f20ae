"""The Python API: a module for each command, wiring the stages together."""
