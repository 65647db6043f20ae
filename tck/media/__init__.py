"""From files to frames: images, video, labels, shots and the frame store."""
