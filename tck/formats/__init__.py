"""Label and box files as people and other tools write them."""
