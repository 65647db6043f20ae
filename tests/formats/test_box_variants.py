"""Boxes as tools really export them: their layouts, splits, odd rows and turned photos."""

# A case a line reads best here, however long.
# ruff: noqa: E501

import json
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.marks import Role
from tck.errors import TckError
from tck.formats.boxes import read_boxes, read_scenes
from tck.formats.cells import csv_line
from tck.formats.labelled import read_labelled
from tck.formats.resolve import resolve_inputs
from tck.locate.finder import KEEPING

BOX = [20, 10, 60, 30]  # in a picture of 100×50
ROW = "0 0.4 0.4 0.4 0.4"
OUTLINE = "0 0.2 0.2 0.6 0.2 0.6 0.6 0.2 0.6"
NAMES = "names: [a]\n"
TABLE = "path,label,left,top,right,bottom\n"


@pytest.fixture
def lay_out(tmp_path):
    """Writes the files. A picture needs no content, and any other that is not text becomes JSON."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("RGB", (100, 50)).save(tmp_path / name)
            else:
                (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path

    return write


def coco(name="p.jpg", *things, **image):
    things = [{"image_id": 1, "category_id": 1, **thing} for thing in things or [{"bbox": [20, 10, 40, 20]}]]
    return {
        "categories": [{"id": 1, "name": "a"}],
        "images": [{"id": 1, "file_name": name, **image}],
        "annotations": things,
    }


def voc(inside="", more=""):
    box = "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.0</xmax><ymax>30</ymax></bndbox>"
    return f"<annotation>{more}<object><name>a</name>{inside or box}</object></annotation>"


def labelme(*shapes, picture="p.jpg"):
    shapes = shapes or [{"points": [[20, 10], [60, 30]]}]
    return {"imagePath": picture, "shapes": [{"label": "a", **shape} for shape in shapes]}


def yolo(*pictures):
    labels = {name.replace("images/", "labels/").replace(".jpg", ".txt"): ROW for name in pictures}
    return dict.fromkeys(pictures) | labels


A = "images/a/p.jpg"
B = "images/b/p.jpg"
# What to give; the picture for training and that for testing; the other files.
SPLITS = {
    "yolo lists": ("d.yaml", A, B, {"d.yaml": NAMES + "train: t.txt\nval: [v.txt]", "t.txt": f"./{A}", "v.txt": f"C:\\x\\{B}"}),
    "yolo autosplit": (".", A, B, {"d.yaml": NAMES + "train: images/t.txt\nval: images/b", "images/t.txt": "./a/p.jpg\n\n"}),
    "yolo moved": ("d.yaml", A, B, {"d.yaml": NAMES + "path: /content/x\ntrain: images/a\nval: /content/x/images/b\ntest:"}),
    "yolo outside": ("c/d.yaml", A, B, {"c/d.yaml": NAMES + "path: ..\ntrain: images/a\nvalidation: images/b"}),
    "yolo absent test": (".", A, B, {"data.yaml": NAMES + "train: ../images/a\nval: ../images/b\ntest: ../test/images"}),
    "yolo in datasets": ("d.yaml", f"datasets/s/{A}", f"datasets/s/{B}", {"d.yaml": NAMES + "path: s\ntrain: images/a\nval: images/b"}),
    "yolo from cvat": (".", "images/Train/p.jpg", "images/Validation/p.jpg", {"data.yaml": NAMES + "path: .\nTrain: Train.txt\nValidation: Validation.txt", "Train.txt": "data/images/Train/p.jpg", "Validation.txt": "data/images/Validation/p.jpg"}),
    "yolo lists and labelimg": (".", A, B, {"labels/classes.txt": "a", "train.txt": A, "val.txt": B}),
    "darknet": (".", A, B, {"obj.data": "train = data/t.txt\nvalid = v.txt\nnames = data/obj.names", "obj.names": "a", "t.txt": f"data/{A}", "v.txt": B}),
    "yolo by folder": (".", "obj_train_data/p.jpg", "obj_Validation_data/p.jpg", {"obj.names": "a", "runs/detect/p.jpg": None}),
    "yolo by versioned folder": (".", "train_v2/p.jpg", "val_v2/p.jpg", {"classes.txt": "a"}),
    "coco": (".", "train2017/p.jpg", "val2017/p.jpg", {"annotations/instances_train2017.json": coco(), "annotations/instances_val2017.json": coco(), "annotations/captions_val2017.json": {}}),
    "cvat coco": ("annotations", "images/Train/p.jpg", "images/Test/p.jpg", {"annotations/instances_Train.json": coco(), "annotations/instances_Test.json": coco()}),
    "roboflow coco": (".", "train/p.jpg", "valid/p.jpg", {"train/_annotations.coco.json": coco(), "valid/_annotations.coco.json": coco()}),
    "named coco": (".", A, B, {"birds_train.json": coco("a/p.jpg"), "birds_test.json": coco("/old/b/p.jpg")}),
    "wrapped coco": (".", "x y/p.jpg", "x y/q.jpg", {"x y/train.json": coco(), "x y/test.json": coco("q.jpg")}),
    "roboflow table": (".", "train/p.jpg", "test/p.jpg", {f"{part}/_annotations.csv": TABLE + "p.jpg,a,20,10,60,30" for part in ("train", "test")}),
    "voc lists": (".", "V/JPEGImages/p.jpg", "V/JPEGImages/q.jpg", {"V/Annotations/p.xml": voc(), "V/Annotations/q.xml": voc(), "V/SegmentationClass/p.png": None, "V/ImageSets/Main/trainval.txt": "p\nq", "V/ImageSets/Main/val.txt": "q", "V/ImageSets/Main/a_test.txt": "p -1"}),
    "voc lists of paths": (".", "JPEGImages/d/a/p.jpg", "JPEGImages/e/a/p.jpg", {"Annotations/d/a/p.xml": voc(), "Annotations/e/a/p.xml": voc(), "ImageSets/Main/Train.txt": "d/a/p", "ImageSets/Main/Test.txt": "e/a/p"}),
    "voc lists higher up": (".", "JPEGImages/p 1.png", "JPEGImages/q.png", {"Annotations/p 1.xml": voc(), "Annotations/q.xml": voc(), "ImageSets/train.txt": "p 1.png", "ImageSets/val.txt": "q"}),
    "voc for paddle": (".", "images/p.jpg", "images/q.jpg", {"annotations/p.xml": voc(), "annotations/q.xml": voc(), "train.txt": "./images/p.jpg ./annotations/p.xml", "valid.txt": "C:\\s\\images\\q.jpg"}),
    "table with a split": ("t.csv", A, B, {"t.csv": f"Split,{TABLE}TRAIN,{A},a,20,10,60,30\nvalid,{B},a,20,10,60,30"}),
    "voc folders": (".", "train/images/p.jpg", "test/images/p.jpg", {f"{part}/annotations/p.xml": voc(more="<filename>old.jpg</filename>") for part in ("train", "test")}),
    "labelme": (".", "train/p.jpg", "val/p.jpg", {"train/p.json": labelme(), "val/p.json": labelme(picture="..\\gone\\p.jpg")}),
}  # fmt: skip


@pytest.mark.parametrize("name", SPLITS)
def test_training_and_evaluation_each_get_their_own_part(lay_out, run, name):
    given, training, testing, files = SPLITS[name]
    is_yolo = "yolo" in name or name == "darknet"
    root = lay_out(files | (yolo(training, testing) if is_yolo else dict.fromkeys([training, testing])))
    for part, picture in (("train", training), ("test", testing)):
        (scene,) = read_boxes(root / given, part)
        assert scene.path == root / picture
        np.testing.assert_allclose(scene.boxes, [BOX], atol=1e-3)
    records = run.json("inspect", root / given, "--find")
    assert [(record["path"], record["split"] == "train") for record in records] == [
        (str(root / training), True),
        (str(root / testing), False),
    ]


@pytest.mark.parametrize(("parts", "warning"), [("", "has no test or val part"), ("val: images", "train part too")])
def test_evaluating_on_training_pictures_is_never_silent(lay_out, caplog, parts, warning):
    root = lay_out({"data.yaml": f"{NAMES}train: images\n{parts}", **yolo(A)})
    assert len(read_boxes(root, "test")) == 1
    assert warning in caplog.text


def test_a_missing_picture_is_not_taken_from_another_part(lay_out):
    root = lay_out({"annotations/instances_train.json": coco(), "images/val/p.jpg": None})
    with pytest.raises(TckError, match="there is no picture"):
        read_boxes(root, "train")


@pytest.mark.parametrize(
    ("rows", "more"),
    [
        ("0.0e+00\t0.4 0.4 0.4 0.4\r\n\r\n", ""),
        (f"{ROW} 0.87", ""),
        (f"{ROW} 12", ""),
        (f"{ROW} 0.87 1", ""),
        (f"{ROW} 3 0.87", ""),
        (f"{ROW} 0.3 0.3 0.5 0.5", "kpt_shape: [2, 2]"),
        (f"{ROW} 0.3 0.3 2 0 0 0", ""),
        (f"{ROW} 0.25 0.3 0.55 0.5 0.3 0.55", ""),
        (f"{ROW} 0.3 0.3 0.98 0.91", "kpt_shape: [1, 3]"),
        ("0 0.2 0.2 0.6 0.2 0.4 0.6", ""),
        (OUTLINE, ""),
        (f"{OUTLINE} 0.87", ""),
        (f"{OUTLINE} 0.87 7", ""),
        (f"{OUTLINE} 0.87 1\n{OUTLINE} 0.9 1", ""),
        (f"{OUTLINE}\n{ROW}", ""),
    ],
)
def test_each_kind_of_yolo_row_gives_its_box(lay_out, rows, more):
    root = lay_out({"data.yaml": NAMES + more, "p.jpg": None, "p.txt": rows})
    assert np.unique(read_boxes(root, "train")[0].boxes.round(2), axis=0).tolist() == [BOX]


def test_poses_are_told_from_outlines_without_kpt_shape(lay_out, caplog):
    rng = np.random.default_rng(0)
    for kind, count in [(kind, count) for kind in ("outline", "pairs", "triples") for count in (4, 5, 17)] * 3:
        sizes = rng.uniform(0.1, 0.3, (8, 2))
        centres = rng.uniform(0.2, 0.8, (8, 2))
        rows = []
        for centre, size in zip(centres, sizes, strict=True):
            turns = rng.uniform(0, 7) + np.arange(count) * 2 * np.pi / count
            points = np.column_stack([np.cos(turns), np.sin(turns)])
            points = centre + size * ((points - points.min(axis=0)) / np.ptp(points, axis=0) - 0.5)
            if kind == "triples":
                points = np.column_stack([points, rng.uniform(0, 1, count)])
            rows.append([0, *([] if kind == "outline" else [*centre, *size]), *points.ravel()])
        caplog.clear()
        root = lay_out({"data.yaml": NAMES, "p.jpg": None, "p.txt": "\n".join(" ".join(map(str, row)) for row in rows)})
        expected = np.hstack([centres - sizes / 2, centres + sizes / 2]) * (100, 50, 100, 50)
        np.testing.assert_allclose(read_boxes(root, "train")[0].boxes, expected, atol=1e-3)
        assert ("kpt_shape" in caplog.text) == (kind != "outline")


def test_a_turned_ellipse_gets_the_box_of_its_own_outline(lay_out):
    root = lay_out(
        {"a.xml": CVAT.format('<ellipse label="a" cx="40" cy="25" rx="20" ry="5" rotation="30"/>'), "p.jpg": None}
    )
    turns = np.linspace(0, 2 * np.pi, 2000)
    outline = 40 + 25j + (20 * np.cos(turns) + 5j * np.sin(turns)) * np.exp(1j * np.pi / 6)
    expected = [outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()]
    np.testing.assert_allclose(read_boxes(root / "a.xml", "train")[0].boxes, [expected], atol=1e-2)


def test_a_part_of_another_name_is_not_trained_on_in_silence(lay_out, caplog):
    files = {f"annotations/instances_{part}.json": coco() for part in ("train", "holdout")}
    assert len(read_boxes(lay_out({**files, "train/p.jpg": None, "holdout/p.jpg": None}), "train")) == 2
    assert "in no part called train, val or test: 1 (" in caplog.text


def test_labels_that_differ_only_in_case_are_pointed_out(lay_out, caplog):
    read_boxes(lay_out({"t.csv": TABLE + "p.jpg,nut,20,10,60,30\np.jpg,Nut,1,1,9,9", "p.jpg": None}) / "t.csv", "train")
    assert "'nut' and 'Nut' differ only in case" in caplog.text


TWO_DAYS = {**coco(), "images": [{"id": 1, "file_name": "day1/p.jpg"}, {"id": 2, "file_name": "day2/p.jpg"}]}


@pytest.mark.parametrize(
    ("given", "files", "cause"),
    [
        ("a.json", {"a.json": TWO_DAYS}, "would both be"),
        ("a.json", {"a.json": coco("day2/p.jpg"), "day2/q.jpg": None}, "there is no picture 'day2/p.jpg'"),
        (".", {"day1/p.xml": voc(), "day2/p.xml": voc()}, "would both be"),
        ("d.yaml", {"d.yaml": NAMES + "train: holdout/images", **yolo("images/p.jpg")}, "which is not there"),
    ],
)
def test_what_is_missing_is_not_replaced_by_a_namesake(lay_out, given, files, cause):
    with pytest.raises(TckError, match=cause):
        read_boxes(lay_out({"day1/p.jpg": None, **files}) / given, "train")


def test_a_folder_with_its_own_pictures_is_read_without_its_siblings(lay_out):
    root = lay_out({"annotations/one/classes.txt": "a", **yolo("annotations/one/p.jpg", "annotations/two/q.jpg")})
    assert [scene.path.name for scene in read_boxes(root / "annotations/one", "train")] == ["p.jpg"]


def label_studio_export(form, annotations):
    """Of one task, as (id, value) pairs. Like Label Studio's, the two flat forms start with the newest."""
    if form == "json":
        listed = [{"id": number, "result": [{"original_width": 100, "value": value}]} for number, value in annotations]
        return "a.json", [{"id": 1, "data": {"image": "p.jpg"}, "annotations": listed}]
    rows = [
        {"id": 1, "annotation_id": number, "image": "p.jpg", "label": value.get("choices", [[value | SIZED]])[0]}
        for number, value in sorted(annotations, key=lambda pair: -pair[0])
    ]
    if form == "json-min":
        return "a.json", rows
    cells = [[json.dumps(cell) if isinstance(cell, list) else cell for cell in row.values()] for row in rows]
    return "a.csv", "\n".join(map(csv_line, [rows[0], *cells]))


SIZED = {"original_width": 100, "original_height": 50}
FORMS = ["json", "json-min", "csv"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", [(9, 10, 100), (100, 10, 9)])
def test_label_studios_latest_annotation_counts(lay_out, form, order):
    name, boxes = label_studio_export(form, [(n, UPRIGHT | {"rectanglelabels": [f"by {n}"]}) for n in order])
    (scene,) = read_boxes(lay_out({name: boxes, "p.jpg": None}) / name, "train")
    assert scene.labels == ("by 100",)
    name, choices = label_studio_export(form, [(n, {"choices": [f"by {n}"]}) for n in order])
    (item,) = read_labelled(lay_out({name: choices, "p.jpg": None}) / name)
    assert item.labels == ("by 100",)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("region", "words"),
    [
        ({"rle": [1], "brushlabels": ["a"]}, "of brushlabels"),
        ({"imageDataURL": "data:", "bitmasklabels": ["a"]}, "of bitmasklabels"),
        ({"vertices": [{"x": 1, "y": 1}], "vectorlabels": ["a"]}, "of vectorlabels"),
        ({"x": 5, "y": 5, "width": 1, "keypointlabels": ["a"]}, "of keypointlabels"),
        ({"x": 5, "y": 5, "width": 1, "labels": ["a"]}, "of another kind"),
        ({"cloud": [1], "futurelabels": ["a"]}, "of futurelabels"),
    ],
)
def test_a_region_of_label_studios_that_cannot_be_read_is_refused(lay_out, form, region, words):
    name, content = label_studio_export(form, [(1, region)])
    with pytest.raises(TckError, match=f"task 1: has a region .*{words}"):
        read_boxes(lay_out({name: content, "p.jpg": None}) / name, "train")


def test_a_region_that_was_given_no_label_is_not_taken_for_backdrop(lay_out):
    task = {"image": "p.jpg", "label": [TURNED_REGION], "box": [UPRIGHT]}
    with pytest.raises(TckError, match="no label"):
        read_boxes(lay_out({"a.json": [task], "p.jpg": None}) / "a.json", "train")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", '<cuboid label="a" xtl1="1" ytl1="1" xbr2="9" ybr2="9"/>'),
        ("a.xml", '<skeleton label="a"><points label="nose" points="5,5"/></skeleton>'),
        ("a.xml", '<polyline label="a" points="1,1;9,9"/>'),
        ("p.json", {"shape_type": "point", "points": [[5, 5]]}),
    ],
)
def test_another_tools_shape_that_gives_no_box_is_refused_unless_it_lies_in_one(lay_out, name, content):
    def read(left):
        box = f'<box label="a" xtl="{left}" ytl="0" xbr="40" ybr="40"/>'
        drawn = CVAT.format(box + content) if name == "a.xml" else labelme({"points": [[left, 0], [40, 40]]}, content)
        return read_boxes(lay_out({name: drawn, "p.jpg": None}) / name, "train")

    assert read(0)[0].labels == ("a",)
    with pytest.raises(TckError, match="gives no box, and lies in none"):
        read(20)


def test_each_of_labelimgs_folders_has_its_own_names(lay_out):
    root = lay_out({"mon/classes.txt": "a\nb", "tue/classes.txt": "b\na", **yolo("mon/test.jpg", "tue/p.jpg")})
    assert [scene.labels for scene in read_boxes(root, "train")] == [("a",), ("b",)]


ROTATION = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
CVAT = '<annotations><image name="p.jpg">{}</image></annotations>'
TURNED_REGION = {"x": 60, "y": 20, "width": 20, "height": 80, "rotation": 90, "rectanglelabels": ["a"]}
UPRIGHT = {"x": 20, "y": 20, "width": 40, "height": 40}
SHAPES = [
    ("a.json", coco("p.jpg", {"bbox": ["20", "10", "40", "20"], "image_id": "1", "category_id": 1.0})),
    ("a.json", coco("p.jpg", {"bbox": [30, 0, 20, 40], "attributes": {"rotation": 270}})),
    ("a.json", coco("p.jpg", {"bbox": [], "segmentation": [[20, 10, 30, 10, 25, 15], [50, 30, 60, 30, 55, 20]]})),
    ("a.json", coco("p.jpg", {"bbox": [128, 128, 256, 256]}, width=640, height=640)),
    ("a.json", coco("/data/upload/3/0a1b2c3d-p.jpg", width=0, height=None)),
    ("a.json", coco(width=50, height=100)),
    ("p.xml", voc(f"<bndbox><xmin>30</xmin><ymin>0</ymin><xmax>50</xmax><ymax>40</ymax></bndbox>{ROTATION}")),
    ("p.xml", voc("<polygon><x1>20</x1><y1>10</y1><x2>60</x2><y2>30</y2><x3>30</x3><y3>25</y3></polygon>")),
    ("p.xml", voc("<part><bndbox/></part><robndbox><cx>40</cx><cy>20</cy><w>20</w><h>40</h><angle>1.570796</angle></robndbox>")),
    ("p.json", labelme({"points": [[20, 10], [30, 20]], "group_id": 0}, {"shape_type": "circle", "points": [[55, 25], [58, 29]], "group_id": 0}, {"shape_type": "point", "points": [[25, 15]]})),
    ("a.xml", CVAT.format('<tag label="b"/><polygon label="a" points="20,10;60,12;40,30"/>')),
    ("a.xml", CVAT.format('<ellipse label="a" cx="40" cy="20" rx="10" ry="20" rotation="90"/>')),
    ("a.json", [{"image": "p.jpg", "label": [TURNED_REGION]}]),
    ("a.json", [{"data": {"image": "p.jpg"}, "annotations": [{"result": [{"original_width": 100, "value": value} for value in (UPRIGHT, UPRIGHT | {"labels": ["a"]})]}]}]),
    ("a.json", [{"image": "p.jpg", "tag": [{"x": 40, "y": 40, "radiusX": 10, "radiusY": 40, "rotation": 90, "ellipselabels": ["a"]}]}]),
    ("a.json", [{"image": "p.jpg", "label": [TURNED_REGION | {"x": 90}]}, {"image": "p.jpg", "label": [TURNED_REGION]}, {"image": "unseen.jpg"}]),
    ("a.json", {**coco(), "images": [{"id": 1, "coco_url": "http://images.example/val2017/p.jpg"}]}),
    ("a.csv", 'annotation_id,image,label\n1,/data/upload/1/0a1b2c3d-p.jpg,"' + json.dumps([TURNED_REGION]).replace('"', '""') + '"'),
    ("a.csv", "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\na,40,20,80,40,p.jpg,200,100"),
    ("a.csv", "path,label,left,top,width,height\np.jpg,a,20,10,40,20"),
    ("a.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\np.jpg,200,100,a,40,20,120,60"),
    ("a.csv", "filename,x,y,width,height,class,xmin,ymin,xmax,ymax\np.jpg,20,10,40,20,a,20,10,60,30"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content"), SHAPES)
def test_each_way_of_stating_a_shape_gives_its_box(lay_out, name, content):
    (scene,) = read_boxes(lay_out({name: content, "p.jpg": None}) / name, "train")
    np.testing.assert_allclose(scene.boxes, [BOX], atol=1e-3)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_box_of_a_mask_is_that_of_pycocotools(lay_out):
    masks = pytest.importorskip("pycocotools.mask")
    rng = np.random.default_rng(0)
    for _ in range(20):
        mask = np.zeros((50, 100), np.uint8, order="F")
        for top, left, height, width in rng.integers((0, 0, 3, 3), (45, 95, 60, 60), (2, 4)):
            mask[max(top - 10, 0) : top + height, left : left + width] = 1
        packed = masks.encode(mask)
        outline = {"size": [50, 100], "counts": packed["counts"].decode()}
        root = lay_out({"a.json": coco("p.jpg", {"segmentation": outline}), "p.jpg": None})
        left, top, width, height = masks.toBbox(packed)
        assert read_boxes(root / "a.json", "train")[0].boxes.tolist() == [[left, top, left + width, top + height]]


def test_harmless_faults_are_mended_and_each_kind_is_said_once(lay_out, caplog):
    boxes = [[-2, 10, 30, 20], [80, 10, 25, 20], [0, 0, 0, 0], [5, 5, 0, 9], [5, 5, 9, 0]]
    things = [{"bbox": box} for box in boxes] + [{}, {"bbox": BOX, "image_id": 9}, {"bbox": [1, 2, 3, 4], "iscrowd": 1}]
    (scene,) = read_boxes(lay_out({"a.json": coco("p.jpg", *things), "p.jpg": None}) / "a.json", "train")
    assert scene.boxes.tolist() == [[0, 10, 28, 30], [80, 10, 100, 30]]
    assert (scene.crowd_labels, scene.crowds.tolist()) == (("a",), [[1, 2, 4, 6]])
    assert len(caplog.records) == 4
    assert "outside their picture: 2 (first: " in caplog.text
    assert "of no size: 3 (first: " in caplog.text


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("drawn_on", ["stored", "displayed"])
def test_boxes_on_a_turned_photo_land_on_the_thing_with_a_warning(lay_out, tmp_path, caplog, orientation, drawn_on):
    stored = Image.new("RGB", (100, 80))
    stored.paste("white", (8, 12, 30, 28))
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored.save(tmp_path / "p.png", exif=exif)
    displayed = ImageOps.exif_transpose(Image.open(tmp_path / "p.png"))
    left, top, right, bottom = (stored if drawn_on == "stored" else displayed).getbbox()
    lay_out({"a.json": coco("p.png", {"bbox": [left, top, right - left, bottom - top]}, width=100, height=80)})
    (box,) = read_boxes(tmp_path / "a.json", "train")[0].boxes
    # A turn that swaps no sides leaves no sign of the frame, so boxes stay as they were given.
    is_swapped = orientation > 4
    np.testing.assert_allclose(box, displayed.getbbox() if is_swapped else [left, top, right, bottom], atol=1e-3)
    assert "EXIF" in caplog.text
    assert f"as {drawn_on if is_swapped else 'displayed'}" in caplog.text


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"d.yaml": NAMES + "# more\n" * 200_000}, "limit of 128 kB"),
        ({"d.yaml": "names: " + "[" * 900}, "nested"),
        ({"a.json": '{"images": [], "categories": ' + "[" * 100_000}, "nested"),
        ({"d.yaml": "names: [a\ntrain: b"}, "line 2: is not YAML"),
        ({"d.yaml": NAMES + "train: gone"}, "gives 'gone' for train"),
        ({"d.yaml": NAMES, "p.txt": "0 40 20 40 20"}, "line 1: seems to be in pixels"),
        ({"d.yaml": NAMES, "p.txt": "0.5 .4 .4 .4 .4"}, "line 1: is not a class number"),
        ({"d.yaml": NAMES, "p.txt": "0 nan .4 .4 .4"}, "line 1: .*NaN"),
        ({"a.json": coco("p.jpg", {"bbox": BOX, "category_id": 7})}, "annotation 1: has category 7"),
        ({"a.json": coco("p.jpg", {"bbox": [200, 10, 40, 20]})}, "annotation 1: .* is outside p.jpg"),
        ({"a.json": coco("p.jpg", {"bbox": BOX, "iscrowd": 1})}, "only crowd regions"),
        ({"p.xml": voc("<bndbox><xmin>1</xmin></bndbox>")}, "object 1: .* lacks 'ymin'"),
        ({"a.json": {**coco(), "categories": [{"id": 1, "name": None}]}}, "annotation 1: has a box but no label"),
        ({"p.xml": voc()[:-5]}, "is not XML"),
        ({"a.csv": TABLE + "p.jpg,a,20,10,60,30\np.jpg,b,,,,"}, "line 3: gives p.jpg a label but no box"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_refused_with_its_place_and_cause(lay_out, run, files, cause):
    given = lay_out({**files, "p.jpg": None}) / next(iter(files))
    with pytest.raises(TckError, match=cause):
        read_scenes(given, "train")
    run.fails("inspect", given, "--find")


@pytest.mark.parametrize("files", [{"Annotations/p.xml": voc()}, {"labels/classes.txt": "a", "labels/p.txt": ROW}])
def test_without_find_a_folder_of_boxes_says_what_it_is(lay_out, files):
    with pytest.raises(TckError, match=r"holds boxes.*--find"):
        read_labelled(lay_out({**files, "images/p.jpg": None}))


def test_files_lying_about_do_not_turn_class_folders_into_scenes(lay_out):
    strays = {"found.json": coco("a/p.jpg"), "a/p.jpg.json": {"title": "p"}, "a/p.xml": "<x/>", "a/p.txt": "a note"}
    assert read_scenes(lay_out({"a/p.jpg": None, "b/q.jpg": None, **strays}), "train") is None


def test_in_class_folders_a_photo_with_no_box_is_of_one_thing(lay_out):
    scenes = read_scenes(lay_out({"a/p.jpg": None, "a/p.xml": voc(), "b/p.jpg": None}), "train")
    assert [(row.path.parent.name, row.label) for row in scenes.unboxed] == [("b", "b")]


def test_a_table_may_mix_boxes_points_and_plain_labels(lay_out):
    table = "path,label,left,top,right,bottom,x,y\np.jpg,a,20,10,60,30,,\nq.jpg,b,,,,,7,8.5\nr.jpg,c,,,,,,\ns.jpg"
    scenes = read_scenes(
        lay_out({"t.csv": table, **dict.fromkeys(f"{name}.jpg" for name in "pqrs")}) / "t.csv", "train"
    )
    assert [scene.labels for scene in scenes.boxed] == [("a",), ()]
    assert [(row.label, row.point) for row in scenes.unboxed] == [("b", (7, 8.5)), ("c", None)]


def test_x_and_y_are_a_point_only_for_finding(lay_out):
    table = lay_out({"t.csv": 'path,label,X,Y\np.jpg,a,"7,5",8\nq.jpg,b,,', "p.jpg": None, "q.jpg": None}) / "t.csv"
    assert [item.point for item in read_labelled(table, for_finding=True)] == [(7.5, 8), None]
    assert [item.point for item in read_labelled(table)] == [None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\np.jpg,a,7,", "line 2: .*Give both x and y"),
        ("\np.jpg,a,7,80", "line 2: .*outside p.jpg"),
        ("\np.jpg,a,nan,8", "line 2: .*NaN"),
        ("\np.jpg,a,0.5,0.5", "line 2: .*shares"),
        ("\np.jpg,a,7,8\np.jpg,a,9,8", "two points"),
        (",w,h\np.jpg,a,7,8,9,9", "corner or its centre"),
    ],
)
def test_a_bad_point_is_refused(lay_out, text, cause):
    with pytest.raises(TckError, match=cause):
        read_labelled(lay_out({"t.csv": f"path,label,x,y{text}", "p.jpg": None}) / "t.csv", for_finding=True)


def test_inspect_counts_boxes_and_draws_them(lay_out, run, tmp_path):
    root = lay_out({"t.csv": TABLE + "p.jpg,a,20,10,60,30\np.jpg,b,1,1,9,9", "p.jpg": None})
    output = run("inspect", root / "t.csv", "--find", "--sheet", tmp_path / "sheet.png").stdout
    assert "100×50; 1 a, 1 b" in output
    assert "Conflict" not in output
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    assert sheet[20 + 58, 58].any()  # the box's left edge, on a black picture
    assert not sheet[20 + 58, 115].any()


@seed(0)
@settings(max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(SHAPES), st.data())
def test_a_file_with_any_value_spoilt_gives_sound_boxes_or_one_of_our_errors(lay_out, case, data):
    name, content = case
    text = content if isinstance(content, str) else json.dumps(content)
    value = data.draw(st.sampled_from(list(re.finditer(r'[\d.]+|"[^"]*"|\[[^][]*\]', text))))
    spoilt = data.draw(
        st.sampled_from(["null", "[]", "{}", '""', "-1", "0", "1e999", "NaN", "1e300", '"\\u0000"', "[[1]]"])
    )
    root = lay_out({name: text[: value.start()] + spoilt + text[value.end() :], "p.jpg": None})
    try:
        scenes = read_boxes(root / name, "train")
    except TckError as error:
        assert "\n" not in str(error)
    else:
        for left, top, right, bottom in (box for scene in scenes for box in scene.boxes):
            assert 0 <= left < right <= 100
            assert 0 <= top < bottom <= 50


def test_scenes_photos_points_and_crowds_all_reach_the_collection(lay_out):
    table = "path,label,left,top,right,bottom,x,y\np.jpg,a,20,10,60,30,,\nq.jpg,b,,,,,50,10"
    crowded = coco("p.jpg", {"bbox": [20, 10, 40, 20]}, {"bbox": [0, 0, 50, 50], "iscrowd": 1})
    root = lay_out({"t.csv": table, "a.json": crowded, "p.jpg": None})
    Image.new("RGB", (100, 50), "red").save(root / "q.jpg")
    mixed = gather(resolve_inputs(root / "t.csv", scenes=True), KEEPING, silent)
    assert list(mixed.classes) == ["a", "b"]
    assert list(mixed.role) == [Role.THING, Role.SCENE]
    assert mixed.marks[0][0].point == (0.5, 0.2)
    (marks,) = gather(resolve_inputs(root / "a.json", scenes=True), KEEPING, silent).marks
    assert [mark.label for mark in marks] == ["a", None]
