"""What the commands say beside their results."""

import io
import itertools
import sys

import pytest

import tck
from tck.cli.meter import Meter


def test_evaluate_says_which_pictures_are_the_models_own_and_why_there_is_no_accuracy(model, files, run):
    assert "4 of these 4 pictures are the model's own" in run("evaluate", model, files / "photos").stderr
    assert run.json("evaluate", model, files / "test")[0]["own_count"] == 0
    result = run("evaluate", model, files / "new")
    assert "It has 'new-5', 'new-6'" in result.stderr
    assert "no accuracy" in result.stdout


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_a_bar_on_a_terminal_and_a_few_plain_lines_in_a_log(monkeypatch, terminal):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("tck.cli.meter.time", type("Clock", (), {"monotonic": itertools.count().__next__}))
    meter = Meter()
    for done in range(1000):
        meter("Recognising", done, 1000, "")
    meter.close()
    assert ("\r" in stream.getvalue(), stream.getvalue().count("\n")) == (terminal, 0 if terminal else 4)
    assert "Recognising" in stream.getvalue()


def test_predict_reports_its_progress_through_photos_and_video(model, files):
    stages = {}
    tck.predict(
        model, [files / "test", files / "video.mp4"], progress=lambda stage, *rest: stages.update({stage: rest})
    )
    assert (stages["Recognising"][:2], stages["Seconds of video"][:2]) == ((48, 49), (11, 12))
