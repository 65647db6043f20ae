"""The default: an ImageNet network and a colour histogram, projected onto what parts the user's things, and tuned."""
