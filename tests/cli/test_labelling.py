import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tck
from tck.media.images import read_image
from tck.rendered.turntable import Block, film, photograph


@pytest.fixture(scope="module")
def blank(files, tmp_path_factory):
    model = tmp_path_factory.mktemp("blank") / "model"
    tck.train(
        video=files / "video.mp4",
        output=model,
        config=tck.Config.load(steps=80, size=32, network={"kind": "convnet", "width": 12}),
    )
    return model


def test_a_model_without_labels_embeds_but_says_that_it_has_no_classes(blank, files, run, tmp_path):
    assert tck.embed(blank, files / "photos").shape == (4, 128)
    assert "has no classes" in run.fails("predict", blank, files / "photos")
    assert "no classes yet" in run("report", blank, "-o", tmp_path / "r.html").stdout
    assert tck.export(blank, tmp_path / "e.onnx", embedder_only=True)["gallery"] is None


@pytest.mark.parametrize("by_table", [True, False])
def test_suggested_frames_come_back_as_labels_that_spread(blank, files, names, run, tmp_path, by_table):
    model = shutil.copytree(blank, tmp_path / "model")
    folder = tmp_path / "todo"
    suggest = ("suggest", model, "--video", files / "video.mp4", "-n", 5, "-o", folder)
    records = run.json(*suggest)[:4]
    numbers = [int(record["time"] // 3) + 1 for record in records]
    assert sorted(numbers) == [1, 2, 3, 4]
    expected = Block(numbers[0]).view(10 * round(records[0]["time"] * 12))
    assert np.abs(read_image(Path(records[0]["image"])).astype(int) - expected).mean() < 3

    with (folder / "labels.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    for row, number in zip(rows, numbers, strict=False):
        if by_table:
            row[1] = names[number]
        else:
            (folder / names[number]).mkdir()
            (folder / row[0]).rename(folder / names[number] / row[0])
    with (folder / "labels.csv").open("w", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    assert ("skipped 1 " if by_table else "1 .jpg") in run(
        "add", model, folder / "labels.csv" if by_table else folder
    ).stderr
    assert tck.info(model)["labelled_frames"] == 144
    assert tck.evaluate(model, files / "test")["accuracy"] > 0.9
    assert "Choose a new folder" in run.fails(*suggest)


def test_suggest_starts_with_what_no_label_reaches_and_stops_at_what_there_is(model, run, tmp_path):
    film(tmp_path / "=v.mp4", [2, 8], range(0, 120, 10))
    result = run("suggest", model, "--video", tmp_path / "=v.mp4", "-n", 99, "-o", tmp_path / "todo")
    with (tmp_path / "todo/labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert f"only {len(rows)} distinct frames" in result.stderr
    assert float(rows[0]["source_time"]) >= 1
    assert '\'=sum(1,2) "q"' in {row["guess"] for row in rows}


def test_inspect_shows_shots_labels_conflicts_and_useless_footage(files, run, tmp_path):
    (video,) = run.json("inspect", files / "video.mp4", "--sheet", tmp_path / "s.png")
    assert [video[key] for key in ("width", "height", "frames", "cuts")] == [96, 96, 144, [36, 72, 108]]
    assert Image.open(tmp_path / "s.png").size == (12 * 72, 4 * 92)

    photos = shutil.copytree(files / "photos", tmp_path / "photos")
    shutil.copytree(photos / "plain", photos / "copy")
    film(photos / "plain/frozen.mp4", [1], range(0, 3600, 360))
    (photos / "plain/broken.mp4").write_text("no")
    result = run.raw("inspect", photos)
    assert result.exit_code == 1
    assert all(words in result.stderr for words in ("teaches nothing", "broken.mp4"))
    assert all(
        words in result.stdout for words in ("3  plain", "Conflict: ", "keeps 1 of 10 frames (drops 9 unchanged)")
    )


def test_an_unusable_video_is_skipped_when_others_remain(model, files, run, tmp_path):
    (tmp_path / "broken.mp4").write_text("no")
    videos = ("--video", tmp_path / "broken.mp4", "--video", files / "video.mp4")
    assert "Skipped" in run("suggest", model, *videos, "-n", 1, "-o", tmp_path / "todo").stderr


def test_inspect_takes_a_folder_of_frames_for_one_clip_as_training_does(run, tmp_path):
    photograph(tmp_path / "takes/first", 1, range(0, 200, 10))
    assert [(r["path"], r["frames"]) for r in run.json("inspect", tmp_path / "takes/first")] == [
        (str(tmp_path / "takes/first"), 20)
    ]
    assert [record["frames"] for record in run.json("inspect", "--video", tmp_path / "takes")] == [20]
    film(tmp_path / "takes/second.mp4", [2])
    assert [record["frames"] for record in run.json("inspect", tmp_path / "takes")] == [20, 36]


@pytest.mark.parametrize("name", ["gone.mp4", "gone.png", "plain/gone.mp4"])
def test_inspect_skips_a_dangling_link_by_name(files, run, tmp_path, name):
    photos = shutil.copytree(files / "photos", tmp_path / "photos")
    (photos / name).symlink_to(tmp_path / "nowhere")
    result = run.raw("inspect", photos, "--json")
    assert (result.exit_code, len(result.stdout.splitlines()), result.stderr.count(name)) == (1, 4, 1)
