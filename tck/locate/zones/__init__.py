"""The Locator of a fixed camera's zones, and the examples that it makes for the embedder."""
