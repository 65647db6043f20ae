"""SCaLE: cascaded supervised Laplacian eigenmaps (Wu, Yu and Wang, 2013)."""

from tck.scale.estimators import ScaleClassifier, ScaleTransformer

__all__ = ["ScaleClassifier", "ScaleTransformer"]
