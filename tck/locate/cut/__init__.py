"""Cutting each thing out of its own photos and clips: first where it is, then its exact outline."""

from tck.locate.cut.cutting import cut_out
from tck.locate.cut.files import Outcome, cut_rows, outcomes_of, views_of, warn_of
from tck.locate.cut.outline import outline_in
from tck.locate.cut.views import SKIPPED, Cut, View

__all__ = [
    "SKIPPED",
    "Cut",
    "Outcome",
    "View",
    "cut_out",
    "cut_rows",
    "outcomes_of",
    "outline_in",
    "views_of",
    "warn_of",
]
