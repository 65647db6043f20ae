"""The pictures that the demo and the tests render for themselves."""
