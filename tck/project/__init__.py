"""A model folder opened for work. The command line and the studio are two faces over it."""
