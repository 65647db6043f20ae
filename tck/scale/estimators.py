"""SCaLE for scikit-learn."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from tck.base.neighbours import Index, Search
from tck.config import explain
from tck.config.sections import CascadeConfig, LayerConfig
from tck.errors import RangeError
from tck.scale.cascade import fit_cascade

_DEFAULT = LayerConfig()


@dataclass(repr=False, eq=False)  # scikit-learn reads the settings from __init__, and prints them itself
class _Scale(BaseEstimator):
    depth: int = 2
    _: KW_ONLY
    width: int | Sequence[int | None] | None = _DEFAULT.width
    shrink: float | Sequence[float | None] | None = _DEFAULT.shrink
    pull: float | Sequence[float] = _DEFAULT.pull
    push: float | Sequence[float] = _DEFAULT.push
    neighbours: int | Sequence[int | None] | None = _DEFAULT.neighbours
    classmates: int | Sequence[int] = _DEFAULT.classmates
    kernels: int | Sequence[int | None] | None = _DEFAULT.kernels
    kernel_width: float | str | Sequence[float | str] = _DEFAULT.kernel_width
    ridge: float | str | Sequence[float | str] = _DEFAULT.ridge
    whiten: bool | Sequence[bool] = _DEFAULT.whiten
    iterations: int | Sequence[int] = _DEFAULT.iterations
    check: bool = True
    voters: int = 5
    search: Search = "auto"
    random_state: int | np.random.RandomState | None = 0

    def _config(self) -> CascadeConfig:
        if not isinstance(self.depth, int | np.integer) or self.depth < 1:
            raise RangeError(f"depth is {self.depth!r}, but must be a whole number from 1 up.")
        layers: list[dict[str, Any]] = [{} for _ in range(self.depth)]
        for name in LayerConfig.model_fields:
            value = getattr(self, name)
            values = value if isinstance(value, list | tuple | np.ndarray) else [value] * self.depth
            if len(values) != self.depth:
                raise RangeError(f"{name} has {len(values)} values, but must have one, or one a layer ({self.depth}).")
            for layer, each in zip(layers, values, strict=True):
                layer[name] = each.item() if isinstance(each, np.generic) else each
        try:
            return CascadeConfig.model_validate({"layers": layers, "check": self.check})
        except ValidationError as error:
            raise RangeError(f"{explain(error)}.") from error

    def _fit(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Returns the checked samples, and a [samples, classes] table of which has which."""
        config = self._config()
        X, y = validate_data(self, X, y, multi_output=True, ensure_min_samples=2, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.multi_label_ = type_of_target(y) == "multilabel-indicator"
        if self.multi_label_:
            member = (y.toarray() if hasattr(y, "toarray") else y) > 0
            self.classes_ = np.arange(y.shape[1])
        else:
            self.classes_, numbers = np.unique(column_or_1d(y, warn=True), return_inverse=True)
            member = numbers[:, None] == np.arange(len(self.classes_))
        order = np.argsort(~member, axis=1, kind="stable")[:, : max(1, member.sum(axis=1).max())]
        labels = np.where(np.take_along_axis(member, order, axis=1), order, -1)
        self.cascade_ = fit_cascade(X, labels, config, check_random_state(self.random_state).randint(2**31))
        self.n_layers_ = len(self.cascade_.mappings)
        self.held_out_scores_ = self.cascade_.held_out
        self._n_features_out = self.cascade_.mappings[-1].weights.shape[1] if self.n_layers_ else X.shape[1]
        return X, member

    def _map(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.cascade_(validate_data(self, X, reset=False, dtype=np.float64, copy=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class ScaleTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Scale):
    """Maps feature vectors to a space in which nearest neighbours classify well.

    Each setting of a layer takes one value, or a list with one a layer; docs/scale.md describes them.
    With `check`, layers that do not help on held-out samples are left out, and `n_layers_` may be 0.

    For example: make_pipeline(ScaleTransformer(), KNeighborsClassifier()).fit(features, labels)
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(X, y)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._map(X)


class ScaleClassifier(ClassifierMixin, _Scale):
    """The cascade, then a vote of the `voters` nearest training samples. `y` may be a multi-label indicator.

    For example: ScaleClassifier(depth=1, neighbours=16).fit(features, labels).predict(new_features)
    """

    def fit(self, X: Any, y: Any) -> Self:
        if not isinstance(self.voters, int | np.integer) or self.voters < 1:
            raise RangeError(f"voters is {self.voters!r}, but must be a whole number from 1 up.")
        X, self.member_ = self._fit(X, y)
        self.index_ = Index(self.cascade_(np.array(X, np.float64)), self.search)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        points = self._map(X)
        distances, nearest = self.index_.nearest(points, self.voters)
        weights = 1 / (distances + 1e-9)
        shares = np.einsum("nk,nkc->nc", weights / weights.sum(axis=1, keepdims=True), self.member_[nearest])
        return shares.clip(1e-6, 1 - 1e-6) if self.multi_label_ else shares  # scikit-learn wants these inside (0, 1)

    def predict(self, X: Any) -> np.ndarray:
        shares = self.predict_proba(X)
        return (shares > 0.5).astype(int) if self.multi_label_ else self.classes_[shares.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
