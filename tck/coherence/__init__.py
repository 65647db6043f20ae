"""Temporal-coherence training of a siamese network (Mobahi, Collobert and Weston, 2009)."""
