"""`tck watch` for half an hour, while the camera and the broker are each killed ten times and watch itself twice."""

import signal
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from tools import rig
from tools.runs import print_table

ROUNDS = 10
# Early, so that memory is measured over one long life. The first is while the broker is down, with events waiting.
WATCH_DIES_WITHOUT_BROKER = 0
WATCH_DIES_WITH_BROKER = 1
DOWN = 0.1  # the share of a round for which the camera, and then the broker, stays away


def interrupt_camera(turn: int, server: rig.RtspServer, camera: rig.Running, seconds: float) -> float:
    """In turn: the camera dies, its server dies too, or the server freezes first. Says when the camera was back."""
    if turn % 3 == 2:
        server.process.send_signal(signal.SIGSTOP)  # so no connection is closed
    camera.kill()
    if turn % 3 == 1:
        server.kill()
    time.sleep(seconds)
    if turn % 3:
        server.kill()
        server.start()
    camera.start()
    return time.time()


def judged(printed: list[dict[str, Any]], heard: list[dict[str, Any]]) -> dict[str, object]:
    by_content = defaultdict(set)
    for event in heard:
        by_content[repr({**event, "id": None})].add(event["id"])
    once = {event["id"]: event for event in heard}
    totals = [sum(event["counts"].values()) + event["unknown"] for event in once.values() if event["type"] == "crossed"]
    steps = [1 if event["direction"] == "forward" else -1 for event in once.values() if event["type"] == "crossed"]
    return {
        "events printed": len(printed),
        "of those, never heard": sum(once.get(event["id"]) != event for event in printed),
        "repeats": len(heard) - len(once),
        "repeats under another id": sum(len(ids) - 1 for ids in by_content.values()),
        "totals that do not follow from the one before": sum(
            total != before + step for before, total, step in zip([0, *totals], totals, steps, strict=False)
        ),
    }


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--line", required=True, metavar="X1,Y1,X2,Y2")
@click.option("--fps", default=12.0, show_default=True)
@click.option("--minutes", default=30.0, show_default=True)
def main(model: Path, video: Path, line: str, fps: float, minutes: float) -> None:
    """Whether any event is lost, how soon frames are answered again, and whether memory grows."""
    round_seconds = 60 * minutes / ROUNDS
    returns = []
    megabytes = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clip = rig.as_a_camera_sends(video, folder / "clip.mp4")
        server = rig.RtspServer(folder)
        broker = rig.Broker(folder)
        flags = ["--line", line, "--fps", fps, "--mqtt", broker.address, "--keep", folder / "kept"]
        watch = rig.Watching(model, server.address(), *flags, "--state", folder / "state")
        with server, broker, rig.Subscriber(broker) as subscriber, server.camera(clip) as camera, watch:
            start = time.monotonic()
            for turn in range(ROUNDS):
                time.sleep(2 * DOWN * round_seconds)
                returns.append(interrupt_camera(turn, server, camera, DOWN * round_seconds))
                time.sleep(2 * DOWN * round_seconds)
                broker.kill()
                time.sleep(DOWN * round_seconds)
                if turn == WATCH_DIES_WITHOUT_BROKER:
                    watch.restart()
                broker.start()
                time.sleep(DOWN * round_seconds)
                if turn == WATCH_DIES_WITH_BROKER:
                    watch.restart()
                time.sleep(max(0.0, start + (turn + 1) * round_seconds - time.monotonic()))
                megabytes.append(watch.metric("process_resident_memory_bytes") / 1e6)
                click.echo(f"Round {turn + 1}: {len(watch.events)} events, {megabytes[-1]:.0f} MB", err=True)
            status = watch.stop()
            time.sleep(3)  # for the subscriber, which may be reconnecting
    online = [rig.time_of(event) for event in watch.of_type("camera") if event["online"]]
    waits = [min(when for when in online if when > back) - back for back in returns]
    last_life = megabytes[WATCH_DIES_WITH_BROKER:]
    figures = {
        **judged(watch.events, [event for _, event in subscriber.events()]),
        "seconds until frames are answered again": f"{min(waits):.1f} to {max(waits):.1f}",
        "MB, since the last start": f"{min(last_life):.0f} to {max(last_life):.0f}",
        "exit status after SIGTERM": status,
    }
    print_table(["", f"{minutes:g} minutes"], figures.items())


if __name__ == "__main__":
    main()
