"""Unknown things and new classes (eth80-open), and whether every way of running a model agrees."""

import json
import shutil
import sys
from pathlib import Path

import click
import numpy as np

import tck
from tck.media.paths import media_under
from tools.benchmark import MODES, measure, model_folder
from tools.protocols import lay_out
from tools.runs import print_table, run_tck, timed, work_option

SCRIPTS = Path(__file__).parents[1] / "exports"


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence and being right, over ten bins."""
    return float(np.abs(np.bincount((confidence * 9.999).astype(int), confidence - right)).sum() / len(right))


def disagreements(model: Path, images: list[Path]) -> int:
    whole = tck.export(model)["path"]
    embedder = tck.export(model, f"{model}.embedder.onnx", embedder_only=True)["path"]
    expected = [record["label"] for record in tck.predict(model, images)]
    count = 0
    for script, file in (("classify_images.py", whole), ("classify_kdtree.py", embedder)):
        lines = timed([sys.executable, str(SCRIPTS / script), file, *map(str, images)]).output.splitlines()
        count += sum(json.loads(line)["label"] != label for line, label in zip(lines, expected, strict=True))
    return count


@click.command()
@click.option("--mode", default="default", type=click.Choice(MODES))
@click.option("--protocol", default="eth80-open", type=click.Choice(["eth80-open", "eth80-dev-open"]))
@work_option
def main(mode: str, protocol: str, work: Path) -> None:
    """Train on half of ETH-80's objects, then meet and add the other half."""
    root = lay_out(protocol, work)
    result = measure(protocol, mode, 0, work)["tests"]["test"]
    model = model_folder(protocol, mode, 0, work)
    known = set(result["per_class"])
    records = [record for record in tck.predict(model, root / "test") if Path(record["path"]).parent.name in known]
    best = np.array([record["label"] == Path(record["path"]).parent.name for record in records])
    accepted = np.array([record["label"] is not None for record in records])
    confidence = np.array([record["confidence"] for record in records])
    rows: list[list[object]] = [
        ["AUROC", f"{result['auroc']:.3f}"],
        ["known accepted, %", 100 * result["coverage"]],
        ["untaught accepted, %", 100 * result["unknown_accepted"] / result["unknown_count"]],
        [
            "calibration error on accepted known things",
            f"{calibration_error(confidence[accepted], best[accepted]):.3f}",
        ],
    ]
    for folder in ("new", "new-with-clips"):
        grown = model.with_name(f"{model.name}.{folder}")
        shutil.rmtree(grown, ignore_errors=True)
        shutil.copytree(model, grown)
        seconds = run_tck("add", grown, root / folder).seconds
        after = tck.evaluate(grown, root / "test")
        old, new = (
            [e["accuracy"] for name, e in after["per_class"].items() if (name in known) == side]
            for side in (True, False)
        )
        rows.append(
            [
                f"after adding {folder}: all (old, new)",
                f"{after['accuracy']:.1%} ({np.mean(old):.1%}, {np.mean(new):.1%}) in {seconds:.0f} s",
            ]
        )
    retrained = run_tck("retrain", grown).seconds
    rows.append(
        ["after retraining on all", f"{tck.evaluate(grown, root / 'test')['accuracy']:.1%} in {retrained:.0f} s"]
    )
    images = media_under(root / "test")
    rows.append([f"scripts' labels that differ from tck predict, of {2 * len(images)}", disagreements(grown, images)])
    print_table([protocol, mode], rows)


if __name__ == "__main__":
    main()
