"""Switches off each step of spreading in turn, and prints the accuracy of the closed-form model."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click

import tck
from tools.protocols import PROTOCOLS, lay_out
from tools.runs import print_table, work_option

# What to replace, and by what, for a step to do nothing.
STEPS: dict[str, tuple[str, Any] | None] = {
    "nothing": None,
    "all spreading": ("embedders.pretrained.fit.pseudo_labelled", lambda views, examples, *_: examples),
    "doubled colour": ("embedders.pretrained.pseudo_labels.COLOUR_AT_HOME", 1),
    "Sinkhorn's balancing": ("labels.walk.BALANCING_ROUNDS", 0),
    "missed cuts": ("labels.spread._missed_cuts", lambda *_: False),
    "domain shift": ("embedders.pretrained.pseudo_labels.shifted_domains", lambda *_: []),
    "evenness": ("labels.agreement.EVENNESS", 0),
    "matches with photos": ("embedders.pretrained.pseudo_labels.MATCH", 0),
}


def accuracy(protocol: str, step: str, work: Path) -> float:
    root = lay_out(protocol, work)
    model = work / "ablated"
    config = tck.Config.load(network={"deep": False})
    switch = STEPS[step]
    with patch(f"tck.{switch[0]}", switch[1]) if switch else nullcontext():
        tck.train(root / "labelled", video=list(root.glob("video")), output=model, config=config, force=True)
    return 100 * float(tck.evaluate(model, root / "test")["accuracy"])


@click.command()
@click.argument("protocols", nargs=-1, required=True, type=click.Choice(list(PROTOCOLS)), metavar="PROTOCOL...")
@click.option("--step", "steps", multiple=True, default=list(STEPS), type=click.Choice(list(STEPS)), help="Repeatable.")
@work_option
def main(protocols: tuple[str, ...], steps: tuple[str, ...], work: Path) -> None:
    """Accuracy in % on each PROTOCOL, with one step switched off a row."""
    rows = ([step, *(accuracy(protocol, step, work) for protocol in protocols)] for step in steps)
    print_table(["switched off", *protocols], rows)


if __name__ == "__main__":
    main()
