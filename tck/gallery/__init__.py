"""The gallery: label spreading, the vote, the unknown threshold, and what to label next."""
