"""The studio's server, as programs and other pages meet it."""

import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

import tck
from tck.media.paths import is_stray
from tck.studio.workspace import safe


@pytest.fixture
def photo(pictures):
    return next((pictures / "block-1").iterdir())


def test_predict_gives_what_the_command_prints_and_follows_its_edits(serve, old_model, photo, run):
    studio = serve(old_model)
    assert studio.post("predict", photo.read_bytes()) == run.json("predict", old_model, photo)[0] | {"path": None}
    run("rename", old_model, "block-1", "first")
    assert studio.post("predict", photo.read_bytes(), top=2)["ranking"][0][0] == "first"
    assert "not a readable image" in studio.refuses("predict", b"no")
    assert "--find" in studio.refuses("find", photo.read_bytes())
    assert "threshold" in studio.refuses("predict", photo.read_bytes(), threshold="high")


def test_it_answers_only_its_own_host_and_origin(serve, tmp_path):
    studio = serve(tmp_path)
    for headers in (
        {"Host": "other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert studio.raw("api/new_class", b"", headers, name="x")[0] == 403
        assert studio.raw("api/state", None, headers)[0] == 403
    assert studio.raw("api/new_class", None, name="x")[0] in (404, 405)
    assert studio.classes() == {}
    assert studio.raw("api/new_class", b"", {"Origin": studio.address}, name="x")[0] == 200


@seed(0)
@given(st.text(min_size=1, max_size=12) | st.text(alphabet="./\\%_@~$ conAUX1", min_size=1, max_size=6))
def test_any_name_is_one_visible_part_of_a_path_and_comes_back(name):
    part = safe(name)
    assert unquote(part) == name
    assert not is_stray(part)
    assert not set(part) & set("/\\:\0")


def test_nothing_outside_the_workspace_is_served_or_written(serve, photo, tmp_path):
    (tmp_path / "secret.png").write_bytes(photo.read_bytes())
    studio = serve(tmp_path / "work")
    for name in ("..", "../../x", "/abs", "a\\b"):
        studio.post("upload", photo.read_bytes(), shelf="things", name=name, file="../../up.png")
    (tmp_path / "work/things/link").symlink_to(tmp_path)
    assert studio.classes() == {"..": 1, "../../x": 1, "/abs": 1, "a\\b": 1}
    for file in ("../secret.png", tmp_path / "secret.png", "things/link/secret.png"):
        assert "outside" in studio.refuses("picture", None, file=file)
        assert "outside" in studio.refuses("remove_file", file=file)
    assert "outside" in studio.refuses("upload", photo.read_bytes(), shelf="things", name="link", file="a.png")
    assert studio.refuses("upload", photo.read_bytes(), shelf="..", file="a.png")
    assert {path.name for path in tmp_path.iterdir()} == {"secret.png", "work"}


def test_a_large_file_a_full_disk_and_a_busy_port_get_plain_messages(serve, run, tmp_path):
    limits = "import resource, tck.studio.uploads as u; u.MOST_BYTES = 2**21; resource.setrlimit(1, (50_000, 50_000))"
    studio = serve(tmp_path, before=limits)
    status, content = studio.raw("api/upload", b"", {"Content-Length": str(2**22)}, shelf="footage", file="a.mp4")
    assert (status, b"larger than 2 MB" in content) == (413, True)
    assert "Free some space" in studio.refuses("upload", bytes(60_000), shelf="footage", file="a.mp4")
    assert not list((tmp_path / ".studio/arriving").iterdir())
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in run.fails("studio", tmp_path, "--no-browser", "--port", busy.getsockname()[1])


def test_tabs_and_a_command_lose_no_edit_and_undo_takes_back_files_too(serve, old_model, photo):
    studio = serve(old_model)
    studio.post("upload", photo.read_bytes(), shelf="things", name="block-1", file="more.png")
    before = studio.classes()
    with ThreadPoolExecutor() as pool:
        edits = [pool.submit(studio.post, "rename", old=f"block-{n}", new=str(n)) for n in (1, 2)]
        edits.append(pool.submit(tck.rename, old_model, "block-3", "3"))
    assert [edit.exception() for edit in edits] == [None] * 3
    assert set(tck.info(old_model)["classes"]) == set(studio.classes()) == {"1", "2", "3", "block-4"}
    studio.post("remove", name="1")
    assert "1" not in studio.classes()
    for _ in range(4):
        studio.post("undo")
    assert studio.classes() == before
    assert [path.parent.name for path in (old_model / "studio/things").rglob("*.png")] == ["block-1"]


def test_a_correction_changes_the_answer_and_a_second_replaces_it(serve, own_model, files):
    studio, content = serve(own_model), (files / "test/plain/35.png").read_bytes()
    for name in ("other", "円柱 é", "plain"):
        studio.post("correct", content, name=name)
        assert studio.post("predict", content)["label"] == name
    assert tck.info(own_model)["photos"] == 5


def test_a_cancel_or_a_crash_leaves_the_model_and_training_keeps_a_commands_edit(
    serve, trained, files, tmp_path, snapshot
):
    model = shutil.copytree(trained("descriptors"), tmp_path / "model")
    studio, before = serve(tmp_path), snapshot(model)
    studio.post("upload", (files / "new/new-5/0.png").read_bytes(), shelf="things", name="new", file="0.png")
    studio.post("start", kind="name")
    assert "under way" in studio.refuses("start", kind="name")
    studio.post("cancel")
    assert studio.finished()["state"] == "cancelled"
    studio.post("start", kind="name")
    while "pid" not in (job := studio.get("job")):
        pass
    os.kill(job["pid"], signal.SIGKILL)
    assert (studio.finished()["state"], snapshot(model)) == ("failed", before)

    studio.post("start", kind="name")
    studio.process.kill()
    studio = serve(tmp_path)
    assert studio.finished()["state"] == "done"
    tck.rename(model, "new", "newer")
    assert (studio.classes()["newer"], "new" in studio.classes()) == (1, False)
    tck.undo(model)
    tck.undo(model)
    assert [each["new"] for each in studio.get("state")["classes"] if each["name"] == "new"] == [1]
