"""Training scenes, made by pasting cut-outs onto backdrops (after Dwibedi et al., 2017)."""
