"""What the user points `train`, `retrain` and `add` at, resolved once for the kind of model that it is for."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tck.base.files import PathLike
from tck.data.inputs import Inputs
from tck.formats.boxes import read_boxes
from tck.formats.labelled import read_labelled
from tck.formats.resolve import resolve_inputs
from tck.locate import locator_class


def inputs_for(
    config: Mapping[str, Any],
    labelled: PathLike | None,
    video: PathLike | Iterable[Any] = (),
    empty: PathLike | Iterable[PathLike] = (),
    unlabelled: PathLike | Iterable[PathLike] = (),
    other: PathLike | Iterable[PathLike] = (),
    test: PathLike | None = None,
) -> Inputs:
    boxed = locator_class(config).takes_boxes
    inputs = resolve_inputs(labelled, video, config["multi_label"], empty, boxed, unlabelled, other)
    if test is None:
        return inputs
    if boxed and (scenes := read_boxes(Path(test), "test")):
        return dataclasses.replace(inputs, test_scenes=scenes)
    return dataclasses.replace(inputs, test=read_labelled(Path(test), config["multi_label"], "test"))
