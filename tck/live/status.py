"""How the watching is going: for a person, for a health check, and for Prometheus."""

import base64
import io
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from tck.live.events import Event
from tck.live.keeping import ClipFolder
from tck.live.outbox import Outbox
from tck.live.reloading import WatchedModel
from tck.live.sight import CAUSES
from tck.live.sinks.sink import Courier
from tck.live.station import Station
from tck.media.annotate import colour_of
from tck.media.source import Sample

STUCK_SECONDS = 10.0  # a camera whose answer is this much overdue is not well, whatever its connection says
VIEW_SIDE = 960  # pixels, at most, of the live view's picture


@dataclass(eq=False)
class Status(Collector):
    stations: Sequence[Station]
    couriers: Sequence[Courier]
    outbox: Outbox
    model: WatchedModel
    clips: ClipFolder | None
    recent: deque[Event]

    def health(self) -> dict[str, Any]:
        """It is `ok` while every camera is answered and can see. A restart would mend none of the other faults."""
        cameras = {station.camera.name: _health_of(station) for station in self.stations}
        sinks = {
            each.sink.kind: {
                "waiting": each.waiting,
                "refused": self.outbox.refused(each.sink.kind),
                "fault": each.fault,
            }
            for each in self.couriers
        }
        return {
            "ok": all(camera["online"] and not camera["problem"] for camera in cameras.values()),
            "cameras": cameras,
            "sinks": sinks,
            "state": {"fault": self.outbox.state.fault},
            "model": {"fault": self.model.fault},
            "keep": self.clips and {"saved": self.clips.saved, "fault": self.clips.fault},
        }

    def view(self) -> dict[str, Any]:
        """All that the live view shows. Each picture comes with its own boxes."""
        events = [event.record for event in list(self.recent)]
        return {"health": self.health(), "cameras": [*map(camera_view, self.stations)], "events": events[::-1]}

    def metrics(self) -> bytes:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._camera_metrics()
        yield from self._rule_metrics()
        waiting = GaugeMetricFamily("tck_sink_waiting", "Events that are not delivered yet.", labels=["sink"])
        dropped = CounterMetricFamily("tck_sink_dropped", "Events lost to a full queue.", labels=["sink"])
        refused = GaugeMetricFamily("tck_sink_refused", "Events that are set aside.", labels=["sink"])
        for courier in self.couriers:
            waiting.add_metric([courier.sink.kind], courier.waiting)
            dropped.add_metric([courier.sink.kind], courier.outbox.dropped[courier.sink.kind])
            refused.add_metric([courier.sink.kind], courier.outbox.refused(courier.sink.kind))
        yield from (waiting, dropped, refused)
        yield GaugeMetricFamily("tck_model_ok", "0 while a changed model is refused.", self.model.fault is None)
        yield CounterMetricFamily("tck_clips_kept", "Clips saved.", self.clips.saved if self.clips else 0)

    def _camera_metrics(self) -> list[Metric]:
        online = GaugeMetricFamily("tck_camera_online", "1 while its frames are answered.", labels=["camera"])
        frames = CounterMetricFamily("tck_frames", "Frames answered.", labels=["camera"])
        delay = GaugeMetricFamily(
            "tck_delay_seconds", "From the last frame's arrival to its answer.", labels=["camera"]
        )
        events = CounterMetricFamily("tck_events", "Events raised.", labels=["camera", "type"])
        problems = GaugeMetricFamily(
            "tck_camera_problem", "1 while it cannot see for this reason.", labels=["camera", "problem"]
        )
        for station in self.stations:
            for problem in CAUSES:
                problems.add_metric([station.camera.name, problem], station.problem == problem)
            online.add_metric([station.camera.name], _is_answering(station))
            frames.add_metric([station.camera.name], station.answered)
            delay.add_metric([station.camera.name], station.delay)
            for kind, number in station.events.items():
                events.add_metric([station.camera.name, kind], number)
        return [online, problems, frames, delay, events]

    def _rule_metrics(self) -> list[Metric]:
        crossings = CounterMetricFamily(
            "tck_crossings", "Things counted.", labels=["camera", "line", "direction", "label"]
        )
        things = GaugeMetricFamily("tck_zone_things", "Things in a zone.", labels=["camera", "zone", "label"])
        complete = GaugeMetricFamily("tck_zone_complete", "1 while its kit is complete.", labels=["camera", "zone"])
        for station in self.stations:
            for line, totals in station.lines.items():
                for direction in ("forward", "back"):
                    for label, number in totals[direction].items():
                        crossings.add_metric([station.camera.name, line, direction, label], number)
            for zone, details in station.zones.items():
                for label, number in details["counts"].items():
                    things.add_metric([station.camera.name, zone, label], number)
                if "complete" in details:
                    complete.add_metric([station.camera.name, zone], details["complete"])
        return [crossings, things, complete]


def _is_answering(station: Station) -> bool:
    return bool(station.online) and time.monotonic() - station.last_answer < STUCK_SECONDS + 1 / station.camera.fps


def _health_of(station: Station) -> dict[str, Any]:
    return {"online": _is_answering(station), "problem": station.problem, "cause": station.cause}


def _coloured(zone: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    return {**zone, "colour": colour_of(zone["label"])} if zone and "label" in zone else zone


def picture_view(sample: Sample) -> dict[str, Any]:
    image = Image.fromarray(sample.picture)
    image.thumbnail((VIEW_SIDE, VIEW_SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=80)
    picture = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"picture": picture, "size": sample.shape[::-1]}


def camera_view(station: Station) -> dict[str, Any]:
    camera = station.camera
    view: dict[str, Any] = {
        "name": camera.name,
        **_health_of(station),
        "lines": [
            {"name": each.name, "points": each.points, "last": station.lines.get(each.name)} for each in camera.line
        ],
        "zones": [
            {"name": each.name, "points": each.points, "last": _coloured(station.zones.get(each.name))}
            for each in camera.zone
        ],
    }
    if seen := station.seen:
        view |= picture_view(seen.sample)
        view["things"] = [
            {"label": thing.label, "box": thing.box, "track": thing.track, "colour": colour_of(thing.label)}
            for thing in (() if seen.states or station.cause else seen.things)
        ]
    return view
