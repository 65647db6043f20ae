"""Pseudo-labels for unlabelled scenes: the finder says where things may be, and the teacher says what they are."""
