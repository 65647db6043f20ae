"""Cutting each thing out of its own photos and clips: first where it is, then its exact outline."""

from tck.locate.cut.cutting import cut_out
from tck.locate.cut.outline import outline_in
from tck.locate.cut.views import Cut, View

__all__ = ["Cut", "View", "cut_out", "outline_in"]
