"""The studio's server, as programs and other pages meet it."""

import json
import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import get_ident

import pytest
from PIL import Image

import tck
from tck.errors import Remedy
from tck.media.images import read_image
from tck.studio import public
from tck.studio.app import application
from tck.studio.wording import plain
from tck.studio.workspace import Workspace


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


def test_it_answers_only_its_own_host_and_origin(host, tmp_path):
    studio = host(tmp_path)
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


def test_only_the_public_routes_answer_without_the_token(host, old_model, photo):
    studio = host(old_model)
    routes = [route for route in application(studio.studio, studio.port).routes if route.path.startswith("/api/")]
    for cookie in ("", f"tck-studio-{studio.port}=guess", f"tck-studio-{studio.port}=None"):
        statuses = {
            route.path: studio.raw(
                route.path[1:], photo.read_bytes() if "POST" in route.methods else None, {"Cookie": cookie}
            )[0]
            for route in routes
        }
        assert len(statuses) > 30
        assert {path: status for path, status in statuses.items() if status != 401} == {
            "/api/predict": 200,
            "/api/find": 400,  # the model only names
        }


def test_the_token_that_starts_a_browser_works_once(host, tmp_path):
    def cookie_for(token):
        with closing(HTTPConnection("127.0.0.1", studio.port)) as connection:
            connection.request("GET", f"/?token={token}")
            return connection.getresponse().getheader("Set-Cookie")

    studio = host(tmp_path)
    once = studio.studio.tokens.single_use
    assert f"={studio.token}; HttpOnly" in cookie_for(once)
    assert [cookie_for(token) for token in (once, "None", "", "%C3%A9")] == [None] * 4
    assert cookie_for(studio.token) == cookie_for(studio.token) is not None


def test_a_form_gets_an_answer_and_top_0_a_refusal(host, old_model, photo):
    studio = host(old_model)
    headers = {"Content-Type": "multipart/form-data; boundary=edge"}

    def sent(disposition):
        head = f"--edge\r\nContent-Disposition: form-data; {disposition}\r\n\r\n".encode()
        return studio.raw("api/predict", head + photo.read_bytes() + b"\r\n--edge--\r\n", headers)

    assert json.loads(sent('name="image"; filename="a.png"')[1]) == studio.post("predict", photo.read_bytes())
    assert sent('name="image"')[0] == 400
    assert studio.raw("api/predict", photo.read_bytes(), headers)[0] == 400
    assert "top is 0" in studio.refuses("predict", photo.read_bytes(), top=0)


def test_large_photos_are_decoded_in_turn_and_shrunk_and_keep_their_boxes(host, workspace_with, monkeypatch):
    studio = host(folder := workspace_with("finding"))
    scene = Image.open(Path(__file__).parents[1] / "released/format-2/scenes/0.jpg")
    scene.resize((8 * scene.width, 8 * scene.height)).save(large := folder / "large.jpg", quality=95)
    decoders = set()
    widths = set()
    find = tck.Recogniser.find
    monkeypatch.setattr(public, "read_image", lambda *given: decoders.add(get_ident()) or read_image(*given))
    monkeypatch.setattr(tck.Recogniser, "find", lambda self, image: widths.add(image.shape[1]) or find(self, image))
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: studio.post("find", large.read_bytes()), range(4)))
    assert (len(decoders), widths) == (1, {2048})
    expected = tck.find(folder / "model", large)[0]["objects"]
    assert len(expected) == 2
    for ours, theirs in zip(answers[0]["objects"], expected, strict=True):
        assert (ours["label"], ours["box"]) == (theirs["label"], pytest.approx(theirs["box"], abs=4))


def test_nothing_outside_the_workspace_is_served_or_written(host, photo, tmp_path):
    (tmp_path / "secret.png").write_bytes(photo.read_bytes())
    studio = host(tmp_path / "work")
    for number, name in enumerate(("..", "../../x", "/abs", "a\\b")):
        studio.drop({"up.png": photo.read_bytes() + bytes(number)}, name=name)
    (tmp_path / "work/things").mkdir()
    (tmp_path / "work/things/link").symlink_to(tmp_path)
    assert studio.classes() == {"..": 1, "../../x": 1, "/abs": 1, "a\\b": 1}
    for file in ("../secret.png", tmp_path / "secret.png", "things/link/secret.png"):
        assert "outside" in studio.refuses("file_picture", None, source=file)
        assert "outside" in studio.refuses("upload", photo.read_bytes(), batch="1", path=f"../{file}")
    assert studio.refuses("upload", photo.read_bytes(), batch="..", path="a.png")
    studio.post("upload", f"path,label\n{tmp_path}/secret.png,x\n".encode(), batch="2", path="labels.csv")
    assert "outside" in studio.refuses("take_drop", batch="2", shelf="things")
    assert {path.name for path in tmp_path.iterdir()} == {"secret.png", "work"}


def test_a_message_names_buttons_and_files_as_they_were_dropped(tmp_path):
    workspace = Workspace(tmp_path)
    for problem, remedy, expected in [
        (f"{tmp_path}/added/today/Kiwi/a.jpg: is bad. Mend it.", None, "Kiwi/a.jpg: is bad. Mend it."),
        ("'tck undo' is too like 'b'.", Remedy.RETRAIN, "'tck undo' is too like 'b'. Train again."),
        (f"{tmp_path}/model: has no class 'x'.", Remedy.LIST_CLASSES, "The model: has no class 'x'."),
    ]:
        assert plain(workspace, tck.TckError(problem, remedy)) == expected


def test_a_large_file_a_full_disk_and_a_busy_port_get_plain_messages(serve, run, tmp_path):
    limits = (
        "import resource, sys, tck.studio.intake.uploads as uploads\n"
        "uploads.MOST_BYTES = 2**21\n"
        "sys.dont_write_bytecode = True\n"  # or Python leaves cut-off .pyc files, which break later tests
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
    )
    studio = serve(tmp_path, before=limits)
    status, content = studio.raw("api/upload", b"", {"Content-Length": str(2**22)}, batch="1", path="a.mp4")
    assert (status, b"larger than 2 MB" in content) == (413, True)
    assert "Free some space" in studio.refuses("upload", bytes(60_000), batch="1", path="a.mp4")
    assert not list((tmp_path / ".studio/arriving").rglob("*.mp4"))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in run.fails("studio", tmp_path, "--no-browser", "--port", busy.getsockname()[1])


def test_tabs_and_a_command_lose_no_edit_and_share_one_history(host, old_model, photo):
    studio = host(old_model)
    studio.drop({"more.png": photo.read_bytes()}, name="block-1")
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
    assert "Undo now takes back “add more.png to block-1”" in studio.refuses("undo", step="an earlier one")


def test_a_correction_changes_the_answer_and_a_second_replaces_it(host, old_model, photo):
    studio = host(old_model)
    photos = tck.info(old_model)["photos"]
    studio.post("upload", photo.read_bytes(), batch="1", path="a.png")
    for name in ("other", "円柱 é", "block-2"):
        studio.post("correct", batch="1", path="a.png", name=name)
        assert studio.post("predict", photo.read_bytes())["label"] == name
    assert tck.info(old_model)["photos"] == photos + 1


def test_a_cancel_or_a_crash_leaves_the_model_and_training_keeps_a_commands_edit(
    serve, trained, files, tmp_path, snapshot
):
    model = shutil.copytree(trained("descriptors"), tmp_path / "model")
    studio = serve(tmp_path)
    studio.drop({"0.png": (files / "new/new-5/0.png").read_bytes()}, name="new")
    before = snapshot(model)
    studio.post("start", kind="name")
    assert "under way" in studio.refuses("start", kind="name")
    studio.post("cancel")
    assert studio.finished()["state"] == "cancelled"
    studio.post("start", kind="name")
    while "pid" not in (job := studio.get("pulse")["job"]):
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
