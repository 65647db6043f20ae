import random

import pytest

from tck.data.inputs import Item
from tck.errors import TckError
from tck.formats.cells import as_cell
from tck.formats.labelled import read_labelled


@pytest.fixture
def read(tmp_path):
    (tmp_path / "p").mkdir()
    for name in ("a.jpg", "b.jpg", "v.mp4"):
        (tmp_path / "p" / name).touch()

    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_labelled(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,label\np/a.jpg,007\np/b.jpg,é\n",
        "p/a.jpg,007\np/b.jpg,é",
        "\ufeffPath;LABEL\r\np/a.jpg;007\r\np/b.jpg;é\r\n",
        "label\tnotes\tpath\n007\tok\tp/a.jpg\né\t\tp/b.jpg\n",
        "My parts, 2024,\n,\n\npath , label\n p/a.jpg , 007 \n,\n\np/b.jpg,e\u0301\n",
        'sep=;\n"path";"label";\n"p\\a.jpg";"007";\n".\\p\\b.jpg";"é";\n',
        "path|label\rC:\\Users\\x\\p\\b.jpg|é\rp/a.jpg|007\rp/a.jpg|007\rp/v.mp4|\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, tmp_path, text):
    assert read(text) == [Item(tmp_path / "p/a.jpg", ("007",)), Item(tmp_path / "p/b.jpg", ("é",))]


@pytest.mark.parametrize("time", ["62.5", "62,5", "1:02.5", "00:01:02,500", "62.5 s"])
def test_times_as_people_write_them(read, time):
    assert read(f"path;label;Time (s)\np/v.mp4;x;{time}\n")[0].time == 62.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\np/a.jpg,x\np/gone.jpg,y", "line 3: there is no file 'p/gone.jpg'"),
        ("path,label\np/a.jpg,x\np/a.jpg,y", "line 3: .* line 2 says 'x'"),
        ("path,label\np/a.jpg,nut, large", "line 2: has more cells"),
        ('path,label\np/a.jpg,"x\np/b.jpg,y', "line 2: .*quotes"),
        ("path;label;time\np/v.mp4;x;1,234", "line 2: .*decimal or thousands"),
        ("path,label,time\np/v.mp4,x,-1", "line 2: the time '-1'"),
        ("path,label,time\np/v.mp4,x,1\np/v.mp4,y,", "line 2: .* line 3 says 'y'"),
        ("path,label,label\n", "line 1: has two 'label' columns"),
        ("one,two\n", "no header"),
    ],
)
def test_a_faulty_table_names_the_line_and_cause(read, text, message):
    with pytest.raises(TckError, match=message):
        read(text)


def test_other_encodings_and_too_many_rows_are_refused(read):
    with pytest.raises(TckError, match="CSV UTF-8"):
        read("path,label\np/a.jpg,é", "cp1252")
    with pytest.raises(TckError, match="more than 1,000,000 rows"):
        read("path,label\n" + "p/a.jpg,x\n" * 1_000_001)


def test_a_pasted_non_breaking_space_makes_no_second_class(read):
    assert {item.labels for item in read("path,label\np/a.jpg,M8\xa0bolt\np/b.jpg,M8 bolt")} == {("M8 bolt",)}


def test_multi_label_rows_merge(read):
    assert read("path,label\np/a.jpg,y\np/a.jpg,x", multi_label=True)[0].labels == ("x", "y")


def test_any_name_comes_back_from_a_cell_and_is_never_a_formula(read):
    rng = random.Random(0)
    for _ in range(200):
        name = "".join(rng.choices("'=+-@a", k=rng.randint(1, 4)))
        assert as_cell(name)[0] not in "=+-@"
        assert read(f"path,label\np/a.jpg,{as_cell(name)}")[0].labels == (name,)
