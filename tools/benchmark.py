"""Lays protocols out as a user's files, runs the real product on them, and prints the table."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

import tck
from tck.config.sections import AugmentConfig
from tck.data.runs import runs
from tck.model.model import load_model
from tools.peers import FROZEN, PEERS, measure_peer
from tools.protocols import PROTOCOLS, lay_out
from tools.runs import print_table, remembered, run_tck, work_option

FLAGS = {
    "default": [],
    "no-video": [],
    "no-labels": [],
    "paper": ["--preset", "paper"],
    "paper-no-video": ["--preset", "paper"],
    "scale": ["--scale"],
    **{name: ["--backbone", hub_name] for name, (hub_name, _) in FROZEN.items()},
}
ABLATIONS = {
    "convnet": "network.kind = 'convnet'",
    "no-augment": "\n".join(f"augment.{kind} = false" for kind in AugmentConfig.model_fields),
    "closed-form": "network.deep = false",
    "no-spread": "gallery.spread = false",
    "paper-hidden": "loss.layer = 'embedding'",
}
MODES = [*FLAGS, *ABLATIONS, *PEERS]


def model_folder(protocol: str, mode: str, seed: int, work: Path) -> Path:
    return work / "models" / f"{protocol}.{mode}.{seed}"


def train_arguments(protocol: str, mode: str, seed: int, work: Path, model: Path) -> list[object]:
    root = lay_out(protocol, work)
    arguments: list[object] = ["train", "-o", model, "--force", "--seed", seed]
    arguments += [] if mode == "no-labels" else [root / "labelled"]
    arguments += [] if mode.endswith("no-video") or not (root / "video").exists() else ["--video", root / "video"]
    if mode in ABLATIONS:
        (work / f"{mode}.toml").write_text(ABLATIONS[mode])
        return [*arguments, "--config", work / f"{mode}.toml", *FLAGS.get(mode.partition("-")[0], [])]
    return [*arguments, *FLAGS[mode]]


def clips_labelled(model: Path, truth: Path) -> list[float]:
    """The shares of clips in which the commonest spread label is the right one, and a wrong one."""
    examples = load_model(model).examples
    with truth.open(newline="") as file:
        labels = {Path(row["path"]).name: row["label"] for row in csv.DictReader(file)}
    found = []
    for rows in (rows for rows in runs(examples.clip) if examples.is_frame[rows[0]]):
        number = np.bincount(examples.reached[rows] + 1).argmax() - 1
        found += [examples.classes[number] == labels[Path(examples.source[rows[0]]).name]] if number >= 0 else []
    return [found.count(True) / len(labels), found.count(False) / len(labels)]


def measure(protocol: str, mode: str, seed: int, work: Path) -> dict[str, Any]:
    root, model = lay_out(protocol, work), model_folder(protocol, mode, seed, work)
    # The large networks are too slow to try on each kind of change.
    patterns = ["test", "test-together"] if any(name in mode for name in FROZEN) else ["test*"]
    tests = sorted(folder for pattern in patterns for folder in root.glob(pattern))

    def run() -> dict[str, Any]:
        if mode in PEERS:
            return measure_peer(mode, root, tests, work)
        trained = run_tck(*train_arguments(protocol, mode, seed, work, model))
        scores = (
            {}
            if mode == "no-labels"
            else {test.name: json.loads(run_tck("evaluate", model, test, "--json").output) for test in tests}
        )
        facts = {
            key: value
            for key, value in tck.info(model).items()
            if key in ("steps", "frames", "labelled_frames", "scale_layers", "dropped_changes")
        }
        facts |= {"clips": clips_labelled(model, root / "clips.csv")} if (root / "clips.csv").exists() else {}
        return {"seconds": trained.seconds, "megabytes": trained.megabytes, "tests": scores, **facts}

    return remembered(work, f"{protocol}.{mode}.{seed}", run)


def cell(results: list[dict[str, Any]], test: str) -> str:
    """The mean over seeds, with their range; for a frozen network, 1-NN / linear probe."""
    found = [result["tests"][test] for result in results if test in result["tests"]]
    if not found:
        return ""
    accuracy = [100 * entry["accuracy"] for entry in found]
    spread = f" ({min(accuracy):.1f} to {max(accuracy):.1f})" if len(found) > 1 else ""
    return f"{np.mean(accuracy):.1f}{spread}" + (f" / {100 * found[0]['probe']:.1f}" if "probe" in found[0] else "")


def _percents(values: Iterable[float | None]) -> str:
    return " / ".join(f"{100 * value:.1f}" for value in values if value is not None)


DETAILS: dict[str, Callable[[dict[str, Any]], str]] = {
    "right / wrong / unknown": lambda result: _percents(
        map(result["tests"].get("test", {}).get, ("right", "wrong", "unknown"))
    ),
    "clips labelled rightly / wrongly": lambda result: _percents(result.get("clips", ())),
}


@click.command()
@click.argument("protocols", nargs=-1, required=True, type=click.Choice(list(PROTOCOLS)), metavar="PROTOCOL...")
@click.option("--mode", "modes", multiple=True, default=["default"], type=click.Choice(MODES), help="Repeatable.")
@click.option("--seed", "seeds", multiple=True, default=[0], type=int, help="Repeatable.")
@work_option
def main(protocols: tuple[str, ...], modes: tuple[str, ...], seeds: tuple[int, ...], work: Path) -> None:
    """Accuracy in % of each mode on each PROTOCOL; tools/protocols.py lists them."""
    rows = []
    for protocol in protocols:
        results = [
            [measure(protocol, mode, seed, work) for seed in (seeds[:1] if mode in PEERS else seeds)] for mode in modes
        ]
        for test in dict.fromkeys(test for done in results for test in done[0]["tests"]):
            rows.append(
                [protocol + test.removeprefix("test").replace("-", ", ", 1), *(cell(done, test) for done in results)]
            )
        for title, figures in DETAILS.items():
            if any(cells := [figures(done[0]) for done in results]):
                rows.append([f"{protocol}: {title}", *cells])
        costs = (
            f"{done[0]['seconds']:.0f} s" + (f", {done[0]['megabytes']:.0f} MB" if "megabytes" in done[0] else "")
            for done in results
        )
        rows.append([f"{protocol}: training", *costs])
    print_table(["", *modes], rows)


if __name__ == "__main__":
    main()
