"""What the user points `train`, `retrain` and `add` at, resolved once for the kind of model that it is for."""

from collections.abc import Iterable, Mapping
from typing import Any

from tck.base.files import PathLike
from tck.data.inputs import Inputs
from tck.formats.resolve import resolve_inputs
from tck.locate import locator_class


def inputs_for(
    config: Mapping[str, Any],
    labelled: PathLike | None,
    video: PathLike | Iterable[Any] = (),
    empty: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
) -> Inputs:
    boxed = locator_class(config).takes_boxes
    return resolve_inputs(labelled, video, config["multi_label"], empty, boxed, unlabelled, other)
