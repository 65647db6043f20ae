"""Ingest, long footage, the input pipeline, resuming and two workers. Needs the ffmpeg command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click

import tck
from tck.base.progress import silent
from tck.base.runtime import start_tensorflow
from tck.config import ConvnetConfig
from tck.data.cache import Cache
from tck.data.gather import gather, read_clips
from tck.data.keeping import Keeping
from tck.formats.resolve import resolve_inputs
from tools.benchmark import model_folder, train_arguments
from tools.protocols import lay_out
from tools.runs import print_table, run_tck, tck_command, timed, work_option


def ffmpeg(*arguments: object) -> float:
    return timed(["ffmpeg", "-v", "error", "-y", *map(str, arguments)]).seconds


def ingest_seconds(video: Path) -> float:
    start = time.monotonic()
    read_clips([video], KEEPING, silent)
    return time.monotonic() - start


def looped(minutes: int, work: Path) -> Path:
    video = work / f"{minutes}min.mp4"
    if not video.exists():
        ffmpeg("-stream_loop", minutes - 1, "-i", lay_out("coil-one", work) / "video" / "all.mp4", "-c", "copy", video)
    return video


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def cluster_settings(count: int) -> list[dict[str, str]]:
    """An environment for each of `count` workers on loopback."""
    cluster = {"worker": [f"127.0.0.1:{port}" for port in free_ports(count)]}
    return [
        {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": at}})} for at in range(count)
    ]


KEEPING = Keeping(128, 64, 192)


@click.group()
def main() -> None:
    """Benchmarks of long runs. Take timings with nothing else running."""


@main.command()
@work_option
def ingest(work: Path) -> None:
    """20 s of noisy 1080p H.264 at 30 frames a second, beside ffmpeg decoding and scaling it."""
    video = work / "1080p.mp4"
    source = lay_out("coil-one", work) / "video" / "all.mp4"
    if not video.exists():
        filters = "setpts=PTS*0.4,scale=1920:1080,noise=alls=6:allf=t"
        ffmpeg("-i", source, "-vf", filters, "-r", 30, "-t", 20, "-preset", "veryfast", "-b:v", "12M", video)
    ours = []
    theirs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TCK_CACHE"] = scratch
            ours.append(ingest_seconds(video))
        theirs.append(ffmpeg("-i", video, "-vf", "scale=64:36", "-pix_fmt", "rgb24", "-f", "null", "-"))
    print_table(["tck, s", "ffmpeg, s", "ratio"], [[min(ours), min(theirs), f"{min(ours) / min(theirs):.2f}"]])


@main.command()
@work_option
def growth(work: Path) -> None:
    """6 and 60 minutes of video in one file: ingest, ingest again, and a short training run's memory."""
    root = lay_out("coil-one", work)
    rows = []
    for minutes in (6, 60):
        video = looped(minutes, work)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TCK_CACHE"] = scratch
            cold = run_tck("inspect", video)
            warm = run_tck("inspect", video)
            trained = run_tck("train", root / "labelled", "--video", video, "--steps", 50, "-o", Path(scratch, "model"))
            rows.append([minutes, cold.seconds, warm.seconds, cold.megabytes, trained.megabytes, Cache().size() / 1e6])
    print_table(["minutes", "ingest, s", "from the cache, s", "ingest, MB", "training, MB", "cache, MB"], rows)


@main.command()
@work_option
def improving(work: Path) -> None:
    """The memory of `tck improve`, given 10 and 60 minutes of video."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        start = Path(scratch, "start")
        run_tck("train", lay_out("coil-one", work) / "labelled", "-o", start)
        for minutes in (10, 60):
            model = shutil.copytree(start, Path(scratch, str(minutes)))
            improved = run_tck("improve", model, looped(minutes, work))
            rows.append([minutes, improved.seconds, improved.megabytes])
    print_table(["minutes", "s", "MB"], rows)


@main.command()
@work_option
def step(work: Path) -> None:
    """How long the pipeline takes to make a batch of eth80, beside how long the step takes to use one."""
    start_tensorflow()
    import tensorflow as tf

    from tck.data.examples import Examples
    from tck.embedders import convnet
    from tck.training.lesson import Lesson
    from tck.training.pipeline import batches
    from tck.training.trainer import Trainer, siamese_batches

    config = ConvnetConfig()
    footage = gather(resolve_inputs(None, lay_out("eth80", work) / "video"), KEEPING, silent)
    lesson = Lesson(Examples.whole(footage.relabelled([(str(clip),) for clip in footage.clip])), config)
    model = Trainer(lambda: convnet.build(config, True), lesson, lesson.changed, 1).model
    source = iter(batches(siamese_batches(model.objective.sampler(None), lesson.changed), 0))
    train_step = tf.function(model.train_step)
    batch = next(source)
    row = []
    for work_once in (lambda: next(source), lambda: train_step(batch), lambda: train_step(next(source))):
        work_once()
        start = time.monotonic()
        for _ in range(60):
            work_once()
        row.append((time.monotonic() - start) / 60 * 1000)
    print_table(["pipeline alone, ms", "step alone, ms", "together, ms"], [row])


def _accuracy(model: Path, work: Path) -> float:
    return 100 * tck.evaluate(model, lay_out("eth80", work) / "test")["accuracy"]


@main.command()
@click.option("--after", default=90, help="Seconds before the kill.")
@work_option
def resume(after: int, work: Path) -> None:
    """eth80, killed and resumed. Compare with `python -m tools.benchmark eth80`."""
    model = model_folder("eth80", "resumed", 0, work)
    arguments = train_arguments("eth80", "default", 0, work, model)
    with subprocess.Popen(tck_command(*arguments), stderr=subprocess.DEVNULL) as process:
        time.sleep(after)
        if process.poll() is not None:
            sys.exit("Training ended before the kill; lower --after.")
        process.kill()
    run_tck(*arguments, "--resume")
    print_table(["resumed"], [[_accuracy(model, work)]])


@main.command()
@work_option
def workers(work: Path) -> None:
    """eth80 on two worker processes. Compare with `python -m tools.benchmark eth80`."""
    model = model_folder("eth80", "workers", 0, work)
    command = tck_command(*train_arguments("eth80", "default", 0, work, model))
    with ThreadPoolExecutor(2) as pool:
        chief, _ = pool.map(timed, [command] * 2, cluster_settings(2))
    print_table(["two workers", "seconds"], [[_accuracy(model, work), chief.seconds]])


if __name__ == "__main__":
    main()
