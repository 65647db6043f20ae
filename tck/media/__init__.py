"""From bytes to pictures and timed frames, and back: images, video, colour, cameras and drawing."""
