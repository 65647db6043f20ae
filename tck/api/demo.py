"""`demo`: the whole job, on footage that it renders itself."""

import logging
from pathlib import Path
from typing import Any

from tck.api.evaluate import evaluate
from tck.api.export import export
from tck.api.find import find as find_in
from tck.api.report import report
from tck.api.train import train
from tck.base.files import PathLike
from tck.base.progress import Progress, silent
from tck.config import Config
from tck.errors import TckError
from tck.rendered.tabletop import photograph_alone, photograph_together
from tck.rendered.turntable import film, photograph

log = logging.getLogger(__name__)

BLOCKS = range(1, 13)
MARKER = ".tck-demo"


def demo(
    output: PathLike = "tck-demo", *, steps: int | None = None, find: bool = False, progress: Progress = silent
) -> dict[str, Any]:
    folder = Path(output)
    config = Config.load(steps=steps)
    if folder.exists() and not (folder / MARKER).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TckError(f"{folder}: holds files that are not the demo's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    if find:
        return _finding(folder / "finding", steps, progress)
    photos = folder / "photos"
    test = folder / "test"
    video = folder / "turntable.mp4"
    for number in BLOCKS:
        photograph(photos / f"block-{number}", number, [0])
        photograph(test / f"block-{number}", number, range(5, 360, 20))
    film(video, BLOCKS)

    log.info("Training on one photo of each of %d blocks.", len(BLOCKS))
    train(photos, output=folder / "model-without-video", config=config, force=True, progress=progress)
    log.info("Training on the same photos, and an unlabelled video of the blocks turning.")
    train(photos, video=video, output=folder / "model", config=config, force=True, progress=progress)
    with_video = evaluate(folder / "model", test)
    return {
        "count": with_video["count"],
        "accuracy_without_video": evaluate(folder / "model-without-video", test)["accuracy"],
        "accuracy_with_video": with_video["accuracy"],
        "onnx": export(folder / "model")["path"],
        "report": report(folder / "model", test, output=folder / "report.html")["path"],
    }


def _finding(folder: Path, steps: int | None, progress: Progress) -> dict[str, Any]:
    blocks = BLOCKS[:6]
    model = folder / "model"
    scenes = folder / "scenes"
    for number in blocks:
        photograph_alone(folder / f"photos/block-{number}", number, 12)
    photograph_together(scenes, blocks, scenes=20, each=6)
    log.info("Training on photos of each of %d blocks alone, with no boxes.", len(blocks))
    config = Config.load(steps=steps, find=True)
    train(folder / "photos", output=model, config=config, force=True, progress=progress)
    find_in(model, sorted(scenes.glob("*.png")), annotate=folder / "found")
    return {
        **{key: value for key, value in evaluate(model, scenes).items() if key in ("count", "map50")},
        "found": str(folder / "found"),
        "onnx": export(model)["path"],
        "report": report(model, scenes, output=folder / "report.html")["path"],
    }
