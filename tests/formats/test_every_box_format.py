"""One test for every format of boxes: write some scenes in it, read them, and compare."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tck.formats import boxes
from tck.formats.boxes import read_boxes
from tck.formats.coco import write_coco
from tck.formats.yolo import add_to_yolo, start_yolo
from tck.media.images import read_image

CLASSES = ["no", "007", 'é <b> & "c"']
WIDTH = 96
HEIGHT = 64


def random_scenes(folder, seed):
    """For each picture, its objects as `tck find` gives them. The last is empty."""
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True)
    scenes = {}
    for number, count in enumerate([3, 1, 2, 0]):
        path = folder / "images" / f"shot {number}.v2.jpg"
        Image.new("RGB", (WIDTH, HEIGHT)).save(path)
        corners = rng.uniform(0, 30, (count, 2))
        edges = np.hstack([corners, corners + rng.uniform(3, 30, (count, 2))]).round(1).tolist()
        scenes[path] = [{"label": CLASSES[rng.integers(3)], "confidence": 0.9, "box": box} for box in edges]
    return scenes


def as_coco(folder, scenes):
    write_coco(folder / "found.json", CLASSES, [(path, (WIDTH, HEIGHT), things) for path, things in scenes.items()])
    return folder / "found.json"


def as_yolo(folder, scenes):
    pictures = {path: read_image(path) for path in scenes}
    shutil.rmtree(folder / "images")
    start_yolo(folder, CLASSES)
    for path, things in scenes.items():
        add_to_yolo(folder, path.stem, pictures[path], CLASSES, things)
    return folder / "data.yaml"


def as_box_table(folder, scenes):
    with (folder / "boxes.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["path", "label", "left", "top", "right", "bottom"])
        for path, things in scenes.items():
            table.writerows([[path.name, thing["label"], *thing["box"]] for thing in things] or [[path.name]])
    return folder / "boxes.csv"


def as_voc(folder, scenes):
    (folder / "Annotations").mkdir()
    for path, things in scenes.items():
        root = ElementTree.Element("annotation")
        for thing in things:
            element = ElementTree.SubElement(root, "object")
            ElementTree.SubElement(element, "name").text = thing["label"]
            box = ElementTree.SubElement(element, "bndbox")
            for tag, edge in zip(("xmin", "ymin", "xmax", "ymax"), thing["box"], strict=True):
                ElementTree.SubElement(box, tag).text = str(edge)
        text = ElementTree.tostring(root, short_empty_elements=False)
        (folder / "Annotations" / f"{path.stem}.xml").write_bytes(text)
    return folder / "Annotations"


def as_cvat(folder, scenes):
    root = ElementTree.Element("annotations")
    for path, things in scenes.items():
        image = ElementTree.SubElement(root, "image", name=path.name, width=str(WIDTH), height=str(HEIGHT))
        for thing in things:
            edges = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(str, thing["box"]), strict=True))
            ElementTree.SubElement(image, "box", edges, label=thing["label"])
    (folder / "annotations.xml").write_bytes(ElementTree.tostring(root))
    return folder / "annotations.xml"


def as_labelme(folder, scenes):
    for path, things in scenes.items():
        shapes = [
            {"label": thing["label"], "shape_type": "rectangle", "points": [thing["box"][2:], thing["box"][:2]]}
            for thing in things
        ]
        path.with_suffix(".json").write_text(json.dumps({"imagePath": path.name, "shapes": shapes}))
    return folder / "images"


def as_label_studio(folder, scenes):
    tasks = []
    for path, things in scenes.items():
        results = []
        for thing in things:
            left, top, right, bottom = np.divide(thing["box"], [WIDTH, HEIGHT] * 2) * 100
            value = {"x": left, "y": top, "width": right - left, "height": bottom - top}
            results.append({"value": {**value, "rectanglelabels": [thing["label"]]}})
        tasks.append({"data": {"image": f"/data/upload/1/0a1b2c3d-{path.name}"}, "annotations": [{"result": results}]})
    (folder / "project.json").write_text(json.dumps(tasks))
    return folder / "project.json"


def assert_same(found, scenes):
    """`found` has the labels and boxes for each picture's name."""
    assert sorted(found) == [path.name for path in scenes]
    for path, things in scenes.items():
        labels, edges = found[path.name]
        assert list(labels) == [thing["label"] for thing in things]
        np.testing.assert_allclose(np.ravel(edges), np.ravel([thing["box"] for thing in things]), atol=0.01)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [kind.__name__.rpartition(".")[2] for kind in boxes.FORMATS])
def test_what_is_written_reads_back_as_a_file_a_folder_or_a_zip(tmp_path, monkeypatch, kind, seed):
    folder = tmp_path / "set"
    scenes = random_scenes(folder, seed)
    written = globals()[f"as_{kind}"](folder, scenes)
    archive = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set"))
    monkeypatch.chdir(written.parent)
    for given in (written, folder, archive, Path(written.name)):
        assert_same({each.path.name: (each.labels, each.boxes) for each in read_boxes(given, "train")}, scenes)


def test_pycocotools_loads_what_tck_writes(tmp_path):
    scenes = random_scenes(tmp_path, 0)
    loaded = pytest.importorskip("pycocotools.coco").COCO(as_coco(tmp_path, scenes))
    found = {}
    for number, image in loaded.imgs.items():
        things = loaded.imgToAnns[number]
        edges = [[x, y, x + width, y + height] for x, y, width, height in (thing["bbox"] for thing in things)]
        found[Path(image["file_name"]).name] = ([loaded.cats[thing["category_id"]]["name"] for thing in things], edges)
    assert_same(found, scenes)


@pytest.mark.parametrize("kind", ["coco", "yolo"])
def test_supervision_loads_what_tck_writes(tmp_path, kind):
    datasets = pytest.importorskip("supervision").DetectionDataset
    scenes = random_scenes(tmp_path, 0)
    if kind == "coco":
        loaded = datasets.from_coco(str(tmp_path), str(as_coco(tmp_path, scenes)))
    else:
        settings = as_yolo(tmp_path, scenes)
        loaded = datasets.from_yolo(str(tmp_path / "images"), str(tmp_path / "labels"), str(settings))
    found = {Path(path).name: ([loaded.classes[at] for at in each.class_id], each.xyxy) for path, _, each in loaded}
    assert_same(found, scenes)


def test_the_samples_from_other_tools_give_their_right_boxes(data, run):
    root = data / "boxes"
    with (root / "cases.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    assert cases
    for case in cases:
        with (root / case["truth"]).open() as file:
            right = [(root / path, label, *map(float, box)) for path, label, *box in list(csv.reader(file))[1:]]
        found = [
            (Path(record["path"]), thing["label"], *np.round(thing["box"], 1))
            for record in run.json("inspect", root / case["give"], "--find")
            for thing in record["objects"]
            if record["split"] in ("train", None)
        ]
        assert sorted(found) == sorted(right), case["give"]
        trained_on = {scene.path for scene in read_boxes(root / case["give"], "train")}
        assert trained_on == {row[0] for row in right}, case["give"]
