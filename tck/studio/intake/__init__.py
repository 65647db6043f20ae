"""How files get onto the desk: dropped on the page, or copied into the workspace's folders."""
