"""Shots, motion, the cache, the frame store and the Collection."""
