"""Other tools' label files and box files, as they come."""

import csv
import io
import json
import zipfile

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import Image

from tck.errors import TckError
from tck.formats import layouts
from tck.formats.boxes import read_boxes
from tck.formats.cells import csv_line
from tck.formats.labelled import read_labelled

RIGHT = [("p1.jpg", ("1",)), ("p2.jpg", ("é",))]
QUICK = settings(max_examples=120, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pictures").mkdir()
    for name in ("p1.jpg", "p2.jpg"):
        Image.new("RGB", (100, 50)).save(tmp_path / "pictures" / name)
    return tmp_path


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text, encoding="utf-8", newline="")
    return [(item.path.name, item.labels) for item in read_labelled(path, **options)]


def task(image, *choices, **more):
    result = [{"from_name": "kind", "type": "choices", "value": {"choices": list(choices)}}]
    return {"id": 7, "data": {"image": image}, "annotations": [{"result": result, **more}], "predictions": []}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("_classes.csv", "filename, 1, é, Unlabeled\np1.jpg, 1, 0, 0\np2.jpg, 0, 1, 0\ngone.jpg, 0, 0, 1\n"),
        ("kaggle.csv", "id,breed\np1,1\np2,é\n"),
        ("t.csv", "Image ID;Category;Notes\npictures/p1;1;x\npictures/p2;é;y\n"),
        (
            "t.csv",
            "annotation_id,annotator,id,image,kind,lead_time\n1,1,5,/data/upload/1/0a1b2c3d-p1.jpg,1,2.5\n2,1,6,/data/local-files/?d=x%20y/pictures/p2.jpg,é,3\n",
        ),
        (
            "t.json",
            json.dumps(
                [
                    task("/data/upload/1/p1.jpg", "1"),
                    task("s3://b/p2.jpg", "é"),
                    task("p2.jpg", "x", was_cancelled=True),
                ]
            ),
        ),
        (
            "min.json",
            json.dumps(
                [
                    {"image": f"/data/upload/2/{name}", "id": 1, "choice": label, "annotator": 1, "created_at": "x"}
                    for name, (label,) in RIGHT
                ]
            ),
        ),
    ],
)
def test_each_tools_table_gives_the_same_labels(folder, name, text):
    assert read(folder / name, text) == RIGHT


def test_a_workbook_reads_as_its_csv_would(folder):
    book = Workbook()
    for row in (["My parts"], [], ["File name", "Class"], ["pictures/p1.jpg", 1.0], ["pictures\\p2.jpg", "é"]):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    assert read(folder / "t.xlsx") == RIGHT


def test_several_choices_are_several_labels(folder):
    text = 'image,choice\np1.jpg,"{""choices"": [""a"", ""b""]}"\n'
    assert read(folder / "t.csv", text, multi_label=True) == [("p1.jpg", ("a", "b"))]


def test_two_columns_that_could_be_the_label_are_named(folder, caplog):
    with pytest.raises(TckError, match="'species' and 'breed' could each be the label"):
        read(folder / "t.csv", "id,species,breed\np1,dog,pug\n")
    assert read(folder / "t.csv", "id,class,label\np1,dog,pug\n") == [("p1.jpg", ("pug",))]
    assert "'class' and 'label' could each be the label; using 'label'" in caplog.text


def test_a_split_gives_each_command_its_part_even_from_a_zip(folder, caplog):
    caplog.set_level("INFO", "tck")
    with zipfile.ZipFile(folder / "set.zip", "w") as archive:
        for part, (name, (label,)) in zip(("Train", "val"), RIGHT, strict=True):
            archive.write(folder / "pictures" / name, f"set/{part}/{label}/{name}")
        archive.writestr("__MACOSX/set/._x.jpg", "")
    assert (read(folder / "set.zip"), read(folder / "set.zip", part="test")) == (RIGHT[:1], RIGHT[1:])
    assert "using val/" in caplog.text
    for name, (label, _) in zip(("train", "test"), RIGHT, strict=True):  # things that happen to be called so
        (folder / "plain" / name).mkdir(parents=True)
        (folder / "plain" / name / label).touch()
    assert {labels for _, labels in read(folder / "plain")} == {("train",), ("test",)}


@pytest.mark.parametrize(
    ("name", "size", "message"), [("../out.jpg", 1, "leads outside"), ("a/b.jpg", 20_000_000, "unpacks to more")]
)
def test_a_zip_stays_in_its_place_and_within_its_limits(tmp_path, name, size, message):
    with zipfile.ZipFile(tmp_path / "z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(size))
    with pytest.raises(TckError, match=message):
        layouts.unzipped(tmp_path / "z.zip")


def test_odd_folders_are_named_and_files_passed_over_are_counted(tmp_path, caplog):
    for name in ("Bolt/a.jpg", "bolt/a.jpg", "bolt/a.cr2", "bolt/b.cr2", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    read(tmp_path)
    assert "passed over 3 files" in caplog.text
    assert "2 .cr2, 1 .txt" in caplog.text
    assert "'Bolt' and 'bolt' differ only in case" in caplog.text
    (tmp_path / " ").mkdir()
    with pytest.raises(TckError, match="no name for a class"):
        read(tmp_path)


@seed(0)
@QUICK
@given(st.text("a,;\"'=\r\n\t ", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_any_name_stays_in_its_cell_and_comes_back(folder, name):
    line = csv_line(["pictures/p1.jpg", name])
    assert len(list(csv.reader(io.StringIO(line, newline="")))) == 1
    assert read(folder / "t.csv", f"path,label\n{line}\n") == [("p1.jpg", (name,))]


BOX_FILES = {
    "boxes.csv": "path,label,left,top,right,bottom\npictures/p1.jpg,no,10,5,30.5,45\npictures/p2.jpg,,,,,\n",
    "other.csv": "My boxes\r\nfilename;width;class;xmin;ymin;xmax;ymax\r\np1.jpg;100;no;10;5;30,5;45\r\np2.jpg\r\n",
    "coco.json": json.dumps(
        {
            "categories": [{"id": 4, "name": "no"}],
            "images": [{"id": 1, "file_name": "p1.jpg"}, {"id": 2, "file_name": "p2.jpg"}],
            "annotations": [{"image_id": 1, "category_id": 4, "bbox": [10, 5, 20.5, 40]}],
        }
    ),
    "data.yaml": "names: [yes, no]\n",
}


@pytest.mark.parametrize("name", BOX_FILES)
def test_each_kind_of_box_file_gives_the_same_boxes(folder, name):
    (folder / name).write_text(BOX_FILES[name], newline="")
    (folder / "pictures/p1.txt").write_text("1 0.2025 0.5 0.205 0.8\n")
    first, second = read_boxes(folder / name, "test")
    assert (first.labels, second.labels, first.boxes.tolist()) == (("no",), (), [[10, 5, 30.5, 45]])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("p1.jpg,a,10,5,30,60", "outside p1.jpg, which is 100×50"),
        ("p1.jpg,a,30,5,10,45", "inside out"),
        ("p1.jpg,a,0.1,0.1,0.5,0.5", "pixels, not shares"),
        ("p1.jpg,a,1,2,,4", "not a number"),
        ("p1.jpg,a,nan,5,30,45", "not a number .NaN"),
        ("Total,2,,,,", "a row of totals"),
        ("p1.jpg,,10,5,30,45", "no label"),
        ("gone.jpg,a,10,5,30,45", "there is no file"),
    ],
)
def test_a_bad_box_gets_its_file_row_and_cause(folder, row, cause):
    (folder / "b.csv").write_text(f"path,label,left,top,right,bottom\n{row}\n")
    with pytest.raises(TckError, match=f"b.csv, line 2: .*{cause}"):
        read_boxes(folder / "b.csv", "test")


def test_a_box_is_judged_against_the_picture_as_displayed(folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 50)).save(folder / "turned.jpg", exif=exif)
    (folder / "b.csv").write_text("path,label,left,top,right,bottom\nturned.jpg,a,0,0,50,100\n")
    assert read_boxes(folder / "b.csv", "test")[0].boxes.tolist() == [[0, 0, 50, 100]]


@seed(0)
@QUICK
@given(st.data())
@pytest.mark.parametrize("name", [*BOX_FILES, "t.csv", "t.json", "t.xlsx", "t.zip", "pictures/p1.txt"])
def test_a_spoilt_file_gives_rows_or_one_of_our_errors(folder, name, data):
    texts = {
        "t.csv": "path,label,time\np1,a,1:02\n",
        "t.json": json.dumps([task("p1.jpg", "a")]),
        "pictures/p1.txt": "0 .5 .5 .2 .2",
    }
    content = io.BytesIO({**BOX_FILES, **texts}.get(name, "").encode())
    if name == "t.xlsx":
        (book := Workbook()).active.append(["p1.jpg", "a"])
        book.save(content)
    elif name == "t.zip":
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a/b.jpg", "picture")
    spoilt = bytearray(content.getvalue())
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, 9999)) % len(spoilt)
        spoilt[at : at + data.draw(st.integers(0, 4))] = data.draw(
            st.sampled_from([*(bytes([b]) for b in b'\0\xff\n\r",[]{}:-9/'), b"null", b"1e999", b"nan"])
        )
    (folder / name).write_bytes(spoilt)
    (folder / "classes.txt").write_text("a")
    try:
        found = (
            read_labelled(folder / name)
            if name.startswith("t.")
            else read_boxes(folder / name if name in BOX_FILES else folder, "test")
        )
    except TckError as error:
        assert "\n" not in str(error)
    else:
        assert all(each.path.is_file() and all(each.labels) for each in found)


def test_the_awkward_samples_give_their_right_answers(data):
    for name in ("roboflow", "studio/export.csv", "kaggle/t.csv", "samples.zip", "split"):
        assert [labels for _, labels in read(data / "awkward" / name)] == [("block-1",), ("block-2",)], name


@pytest.mark.parametrize(
    "text",
    [
        "Name,Type\nJo,parts\npath,label\np1.jpg,1\n",
        "id,name,label\n7,p1.jpg,1\n",
        "image,target,is_valid\np1.jpg,1,True\n",
    ],
)
def test_other_columns_and_preambles_do_not_mislead(folder, text):
    assert read(folder / "t.csv", text) == RIGHT[:1]


@pytest.mark.parametrize("path", ["/old/cats/p1.jpg", "p1"])
def test_a_missing_file_is_not_taken_for_its_namesake_in_another_class_or_part(folder, path):
    (folder / "train").mkdir()
    with pytest.raises(TckError, match="there is no file"):
        read(folder / "train.csv", f"path,label\n{path},cat\n")


def test_a_zipped_yolo_set_is_split_as_its_yaml_says(folder):
    with zipfile.ZipFile(folder / "set.zip", "w") as archive:
        archive.writestr("data.yaml", "names: [a]\ntrain: ../images/first\nval: images/second")
        for part, name in (("first", "p1"), ("second", "p2")):
            archive.write(folder / f"pictures/{name}.jpg", f"images/{part}/{name}.jpg")
            archive.writestr(f"labels/{part}/{name}.txt", "0 .5 .5 .2 .2")
    assert [[each.path.stem for each in read_boxes(folder / "set.zip", part)] for part in ("train", "test")] == [
        ["p1"],
        ["p2"],
    ]
