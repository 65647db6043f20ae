"""The README's job in installs of a user's kind: train from video, export, and watch a stream with the one file."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from tck.rendered.turntable import film, photograph
from tools import rig

BLOCKS = (1, 2, 3)


def rendered(folder: Path) -> Path:
    for number in BLOCKS:
        photograph(folder / f"labelled/block-{number}", number, [0])
        photograph(folder / f"test/block-{number}", number, [45, 205])
        film(folder / f"video/{number}.mp4", [number])
    return folder


def output_of(*command: object) -> str:
    click.echo(f"$ {' '.join(map(str, command))}")
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def first_label(program: Path, file: Path, clip: Path, work: Path) -> str | None:
    """That `tck watch` tells of the clip, as an RTSP camera sends it; without mediamtx, as MJPEG."""
    clip = rig.as_a_camera_sends(clip, work / "sent.mp4")
    with ExitStack() as stack:
        if rig.program("mediamtx"):
            server = stack.enter_context(rig.RtspServer(work))
            address, camera = server.address(), server.camera(clip)
        else:
            address = f"http://{rig.HOST}:{rig.free_port()}/video"
            camera = rig.Running(
                ["ffmpeg", "-re", "-stream_loop", -1, "-i", clip, "-f", "mpjpeg", "-listen", 1, address]
            )
        stack.enter_context(camera)
        watching = rig.Watching(file, address, "--state", work / f"{program.parts[-3]}.sqlite", program=program)
        stack.enter_context(watching)
        rig.wait_for(lambda: watching.of_type("label") or watching.process.poll() is not None)
        if watching.stop():
            raise click.ClickException(watching.errors())
    return watching.of_type("label")[0]["label"]


@click.command()
@click.argument("full", type=click.Path(exists=True, path_type=Path))
@click.argument("small", type=click.Path(exists=True, path_type=Path))
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Has labelled/, video/ and test/.")
def main(full: Path, small: Path, data: Path | None) -> None:
    """FULL and SMALL are the tck commands of the two installs. With no --data it renders some."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        data = data or rendered(work)
        model = work / "parts"
        file = work / "parts.onnx"
        click.echo(output_of(full, "train", data / "labelled", "--video", data / "video", "-o", model), nl=False)
        output_of(full, "export", model, "--onnx")
        expected = json.loads(output_of(full, "evaluate", model, data / "test", "--json"))
        shutil.rmtree(model)

        found = json.loads(output_of(small, "evaluate", file, data / "test", "--json"))
        click.echo(f"Accuracy: the folder {expected['accuracy']:.1%}, the file {found['accuracy']:.1%}")
        if found["per_class"] != expected["per_class"]:
            sys.exit("The file answers otherwise than its folder.")
        clip = min((data / "video").iterdir())
        label = json.loads(output_of(small, "predict", file, clip, "--json").splitlines()[0])["label"]
        watched = [first_label(program, file, clip, work) for program in (full, small)]
        click.echo(f"{clip.name} is {label}; as a stream, in the two installs, {watched}")
        if label is None or watched != [label, label]:
            sys.exit("The stream was not named as the clip was.")


if __name__ == "__main__":
    main()
