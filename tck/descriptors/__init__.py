"""Hand-made image descriptors (Wu, Yu and Wang, 2013, section 3.1)."""
