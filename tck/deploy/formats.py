"""Writing a recogniser in each format, and checking what was written."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from tck.base.devices import Run, open_session, session_runner
from tck.base.runtime import start_tensorflow
from tck.deploy import web
from tck.deploy.parity import check_head, check_locator
from tck.embedders.reference import Reference
from tck.errors import TckError
from tck.locate.fixed import WholeFrame
from tck.model.recogniser import Recogniser


def _write_onnx(path: Path, recogniser: Recogniser, with_head: bool) -> Run:
    path.write_bytes(recogniser.graph(with_head).SerializeToString())
    return session_runner(open_session(path, "cpu"))


def _write_web(path: Path, recogniser: Recogniser, with_head: bool) -> Run:
    web.write_page(path, recogniser)
    return _write_onnx(path / web.GRAPH_FILE, recogniser, with_head)


def _write_saved_model(path: Path, recogniser: Recogniser, with_head: bool) -> Run:
    if recogniser.embedder.config.get("find"):
        raise TckError("A model that finds things has no SavedModel. Export it with --onnx or --web.")
    start_tensorflow()
    from tck.deploy.saved_model import load_saved_model, write_saved_model

    write_saved_model(path, recogniser, with_head)
    return load_saved_model(path)


@dataclasses.dataclass(frozen=True)
class Format:
    suffix: str
    write: Callable[[Path, Recogniser, bool], Run]  # returns what it wrote, loaded again
    marker: str | None = None  # for a folder: the file that shows it to be an earlier export
    shared: bool = False  # whether people keep files of their own in that folder, such as a repository

    def write_checked(self, path: Path, recogniser: Recogniser, reference: Reference, with_head: bool) -> float:
        """Returns the largest difference from the model's embeddings."""
        locates = type(recogniser.locator) is not WholeFrame
        if locates and recogniser.embedder.input_name != "image":
            raise TckError("This model's graph takes features, not pixels, so it cannot hold a crop. Crop beforehand.")
        plain = self.write(path, dataclasses.replace(recogniser, locator=WholeFrame()), with_head)
        difference = reference.check(plain)
        if with_head:
            check_head(reference.outputs(plain), recogniser.head)
        if locates:
            check_locator(self.write(path, recogniser, with_head), plain, reference, recogniser)
        return difference


FORMATS = {
    "onnx": Format(".onnx", _write_onnx),
    "saved-model": Format(".savedmodel", _write_saved_model, "saved_model.pb"),
    "web": Format("-web", _write_web, web.FACTS_FILE, shared=True),
}
