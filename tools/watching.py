"""`tck watch` at work: what it counts, how soon it tells, and what it costs. Most commands take a model and a video."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import av
import click
import cv2
import numpy as np

from tck.live.settings import CameraSettings
from tck.live.sight import Sight
from tck.media.freezing import Freezing
from tck.media.source import Recording
from tools import rig
from tools.runs import print_table, run_tck

RATE = 10  # frames a second of the cameras whose cost is measured
SMALL_CAMERA = f"fps={RATE},scale=640:360"
LINE = "[[camera.line]]\npoints = [[320, 0], [320, 360]]\n"  # down the middle
LEAD_IN = 4  # seconds for which a camera shows its first frame, so that watch has connected before anything moves
WARM_UP = 3.0  # seconds
SENSOR_NOISE = "noise=alls=5:allf=t"  # a deviation of about 3 levels, as on the belt


@click.group()
def main() -> None:
    """Benchmarks of watching, against mediamtx and mosquitto on loopback."""


def benchmark(function: Callable[..., None]) -> click.Command:
    for name in ("video", "model"):
        function = click.argument(name, type=click.Path(exists=True, path_type=Path))(function)
    return main.command()(function)


@contextmanager
def scratch_server() -> Iterator[tuple[Path, rig.RtspServer]]:
    with tempfile.TemporaryDirectory() as folder, rig.RtspServer(Path(folder)) as server:
        yield Path(folder), server


def watching(model: Path, folder: Path, addresses: Sequence[str], *flags: object, rules: str = LINE) -> rig.Watching:
    """Each camera has these `rules`."""
    cameras = (
        f'[[camera]]\nname = "{number}"\nsource = "{address}"\n{rules}' for number, address in enumerate(addresses)
    )
    (folder / "watch.toml").write_text("".join(cameras))
    return rig.Watching(model, "--config", folder / "watch.toml", "--state", folder / "state", *flags)


def totals(events: Sequence[dict[str, Any]]) -> list[int]:
    last = [event for event in events if event["type"] == "crossed"][-1]
    return [sum(last["counts"].values()), last["unknown"], sum(last["back"].values())]


@benchmark
@click.option("--line", required=True, metavar="X1,Y1,X2,Y2")
def count(model: Path, video: Path, line: str) -> None:
    """What crosses the line: in the file, and when the file is sent once over RTSP."""
    from_file = [*map(json.loads, run_tck("watch", model, video, "--line", line).output.splitlines())]
    with scratch_server() as (folder, server):
        clip = rig.as_a_camera_sends(video, folder / "clip.mp4", f"tpad=start_duration={LEAD_IN}:start_mode=clone")
        live = rig.Watching(model, server.address(), "--line", line, "--state", folder / "state")
        with live, server.camera(clip, loop=False) as camera:
            camera.process.wait()
            live.stop()
    print_table(["", "named", "unknown", "back"], [["file", *totals(from_file)], ["RTSP", *totals(live.events)]])


def send_timed(clip: Path, address: str, seconds: float) -> list[float]:
    """Acts as the camera, and gives the time at which it sent each frame."""
    sent: list[float] = []
    with av.open(clip) as source, av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"}) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        target.start_encoding()
        start = time.time()
        for packet in source.demux(video=0):
            if packet.pts is None or len(sent) >= seconds * RATE:
                break
            time.sleep(max(0.0, start + len(sent) / RATE - time.time()))
            packet.stream = stream
            sent.append(time.time())
            target.mux(packet)
    return sent


@benchmark
@click.option("--seconds", default=60.0, show_default=True)
def latency(model: Path, video: Path, seconds: float) -> None:
    """Milliseconds until a subscriber hears `crossed`."""
    with scratch_server() as (folder, server), rig.Broker(folder, saves=False) as broker:
        clip = rig.as_a_camera_sends(video, folder / "clip.mp4", SMALL_CAMERA)
        with (
            rig.Subscriber(broker) as subscriber,
            watching(model, folder, [server.address()], "--mqtt", broker.address),
        ):
            sent = np.array(send_timed(clip, server.address(), seconds))
    crossed = [(heard, event) for heard, event in subscriber.events() if event["type"] == "crossed"]
    delays = {
        "from the frame's arrival": [heard - rig.time_of(event) for heard, event in crossed],
        "from the camera's sending it": [heard - when_sent(event, sent) for heard, event in crossed],
    }
    rows = [[name, len(each), *(1000 * np.percentile(each, [50, 95, 100])).tolist()] for name, each in delays.items()]
    print_table(["", "events", "median", "95th percentile", "longest"], rows)


def when_sent(event: dict[str, Any], sent: np.ndarray) -> float:
    """`seconds` start at the frame after some key frame, and there is a key frame every second."""
    candidates = sent[(round(event["seconds"] * RATE) + 1) % RATE :: RATE]
    return float(candidates[candidates <= rig.time_of(event)][-1])


def cost_of(model: Path, clip: Path, cameras: int, seconds: float, rules: str = LINE) -> list[float]:
    """Frames answered a second for each camera, the share of one core in %, and the most memory in MB."""
    with scratch_server() as (folder, server), ExitStack() as stack:
        names = [f"camera{number}" for number in range(cameras)]
        watch = stack.enter_context(watching(model, folder, [*map(server.address, names)], rules=rules))
        for name in names:
            stack.enter_context(server.camera(clip, name))
        rig.wait_for(lambda: watch.metric("tck_camera_online") == cameras)
        time.sleep(WARM_UP)
        readings = []
        for pause in (0, seconds):
            time.sleep(pause)
            readings.append([time.monotonic(), *map(watch.metric, ("tck_frames_total", "process_cpu_seconds_total"))])
        elapsed, frames, busy = np.diff(readings, axis=0)[0].tolist()
        return [frames / elapsed / cameras, 100 * busy / elapsed, watch.peak_megabytes()]


@benchmark
@click.option("--seconds", default=30.0, show_default=True, help="For each row.")
@click.option("--still-at", default=10, show_default=True, help="The second of the video that the still scene shows.")
def cost(model: Path, video: Path, seconds: float, still_at: int) -> None:
    """Cameras of 640×360 at 10 frames a second. The still scene has things in view, and a sensor's noise."""
    with tempfile.TemporaryDirectory() as folder:
        moving = rig.as_a_camera_sends(video, Path(folder, "moving.mp4"), f"trim=duration=40,{SMALL_CAMERA}")
        frozen = f"trim=start_frame={still_at * RATE}:end_frame={still_at * RATE + 1},loop={5 * RATE - 1}:1"
        still = rig.as_a_camera_sends(moving, Path(folder, "still.mp4"), f"{frozen},setpts=N/{RATE}/TB,{SENSOR_NOISE}")
        cases = {"one camera, still": (still, 1), "one camera, moving": (moving, 1), "four, moving": (moving, 4)}
        rows = [[name, *cost_of(model, *case, seconds)] for name, case in cases.items()]
    print_table(["", "frames a second", "% of one core", "MB"], rows)


@main.command()
@click.argument("video", type=click.Path(exists=True, path_type=Path))
def checks(video: Path) -> None:
    """What it costs to tell a blank, frozen or moved camera, on such a camera that has a line."""
    sight = Sight(CameraSettings.model_validate({"source": 0, "line": [{"points": [[320, 0], [320, 360]]}]}))
    freezing = Freezing()
    cv2.setNumThreads(1)
    spent = []
    with tempfile.TemporaryDirectory() as folder:
        clip = rig.as_a_camera_sends(video, Path(folder, "clip.mp4"), f"trim=duration=40,{SMALL_CAMERA}")
        for sample in Recording(clip).samples():
            thumbnail = sample.thumbnail  # which watching needs anyway
            start = time.thread_time()
            freezing.is_frozen(thumbnail, sample.time)
            sight.look(sample, ())
            sight.judge(sample, is_named=False)
            spent.append(time.thread_time() - start)
    print_table(["% of one core"], [[100 * RATE * float(np.mean(spent))]])


if __name__ == "__main__":
    main()
