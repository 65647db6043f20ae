"""The rule for a model with zones: each zone's state, which outlasts a short blocking and never flickers."""

from collections import Counter
from collections.abc import Sequence

from tck.live.events import Happening
from tck.live.seeing import Seen
from tck.live.settings import ZoneSettings
from tck.live.settling import Settler
from tck.media.source import Sample
from tck.model.answers import Found


class Holder:
    """A zone takes a state that has held for `settle` seconds, and loses one that it has not shown for `hold`."""

    def __init__(self, settings: ZoneSettings) -> None:
        self.label: str | None = None
        self.has_settled = False
        self._hold = settings.hold
        self._settler = Settler(settings.settle)
        self._last_shown: float | None = None

    def changes(self, sample: Sample, label: str | None) -> bool:
        has_held = self._settler.has_held(sample, label)
        if self._last_shown is None or (label is not None and label == self.label):
            self._last_shown = sample.time
        is_lost = sample.time - self._last_shown >= self._hold
        # At the start there is nothing to hold on to.
        if has_held and (label is not None or not self.has_settled):
            new = label
        elif is_lost and (self.label is not None or not self.has_settled) and not self._is_settling(label):
            new = None
        else:
            return False
        is_change = new != self.label or not self.has_settled
        self.label = new
        self.has_settled = True
        self._last_shown = sample.time
        return is_change

    def _is_settling(self, label: str | None) -> bool:
        """Whether another state is about to take over, so that to pass through unknown would be a flicker."""
        return label is not None and self._settler.is_unanimous()


class StateRule:
    def __init__(self, zones: Sequence[ZoneSettings]) -> None:
        self._zones = zones
        self._holders = {zone.name: Holder(zone) for zone in zones}
        self._classes: Sequence[str] = ()

    def update(self, seen: Seen) -> list[Happening]:
        self._classes = seen.classes
        changed = [name for name, found in seen.states.items() if self._holders[name].changes(seen.sample, found.label)]
        return [self._told(name, seen.states[name]) for name in changed]

    def forget(self) -> list[Happening]:
        known = [name for name, holder in self._holders.items() if holder.label is not None]
        self._holders = {zone.name: Holder(zone) for zone in self._zones}
        return [self._told(name, None) for name in known]

    def _told(self, zone: str, found: Found | None) -> Happening:
        label = self._holders[zone].label
        labels = Counter(holder.label for holder in self._holders.values())
        details = {
            "zone": zone,
            "label": label,
            "confidence": found.confidence if found and found.label == label else 0.0,
        }
        return Happening(
            "label", details | {"counts": {name: labels[name] for name in self._classes}, "unknown": labels[None]}
        )
