"""Where a camera's address is kept, and for how long."""

import shutil
import stat
import tomllib
from pathlib import Path
from unittest.mock import ANY

import pytest

from tck.live.settings_file import load_settings

FORMAT_3 = Path(__file__).parents[1] / "released/format-3"


@pytest.mark.parametrize(
    "address", ["rtsp://me:s3cret@127.0.0.1:1/live", "http://127.0.0.1:1/a?u=me&p=s3cret", "rtsps://127.0.0.1:1/s3cret"]
)
def test_an_address_is_only_in_the_users_settings_and_goes_with_its_camera(
    host, old_model, address, settings_folder, everything_in
):
    studio = host(old_model)
    studio.post("add_camera", name="門", address=address)
    studio.post("add_camera", name="窓", address="rtsp://127.0.0.1:2")
    door, _ = studio.get("cameras")["cameras"]
    _, text = studio.raw("api/watch_settings")
    assert b"s3cret" not in text + everything_in(old_model) + studio.raw("api/cameras")[1]
    assert tomllib.loads(text.decode())["camera"][1]["source"] == "rtsp://127.0.0.1:2"
    assert load_settings(old_model / "studio/exports/watch.toml", {}).camera[0].source.revealed().geturl() == address
    assert {stat.S_IMODE(file.stat().st_mode) for file in settings_folder.glob("secrets/*")} == {0o600}

    studio.post("remove_camera", camera=door["id"])
    assert b"s3cret" not in everything_in(settings_folder)
    studio.post("undo")
    assert studio.get("cameras")["cameras"][0] == door
    for _ in range(2):
        studio.post("undo")
    studio.get("pulse")
    assert not list(settings_folder.glob("secrets/*"))


def test_a_workspace_of_format_3_gives_up_its_addresses_and_on_another_machine_asks_for_them(
    host, tmp_path, settings_folder, everything_in
):
    studio = host(folder := shutil.copytree(FORMAT_3 / "workspace", tmp_path / "work"))
    assert b"SECRET" not in everything_in(folder)
    assert b"rtsp://admin:SECRET@camera.invalid/stream" in everything_in(settings_folder)
    (camera,) = studio.get("cameras")["cameras"]
    assert camera["source"] == "rtsp://camera.invalid/..."

    shutil.rmtree(settings_folder)
    assert "Change the address" in studio.refuses("view", None, camera=camera["id"])
    studio.post("set_address", camera=camera["id"], address="rtsp://127.0.0.1:1/a")
    assert studio.get("cameras")["cameras"] == [camera | {"source": "rtsp://127.0.0.1:1/...", "edition": ANY}]


def test_undo_and_redo_go_between_a_cameras_addresses(host, old_model):
    def port():
        return studio.get("cameras")["cameras"][0]["source"][-1]

    studio = host(old_model)
    studio.post("add_camera", name="門", address="rtsp://me:a@127.0.0.1:1")
    studio.post("add_camera", name="庭", address="rtsp://me:b@127.0.0.1:9")
    studio.post("set_address", camera=studio.get("cameras")["cameras"][0]["id"], address="rtsp://me:c@127.0.0.1:2")
    assert (port(), len(studio.get("cameras")["variables"])) == ("2", 2)
    studio.post("undo")
    assert port() == "1"
    studio.post("redo")
    assert port() == "2"


def test_a_copy_of_a_workspace_leaves_the_originals_address_alone_and_one_that_has_moved_takes_it_along(
    host, old_model, tmp_path, settings_folder
):
    def removes_it_in(folder):
        host(folder).post("remove_camera", camera=camera["id"])
        return not list(settings_folder.glob("secrets/*"))

    studio = host(old_model)
    studio.post("add_camera", name="door", address="rtsp://me:s3cret@127.0.0.1:1/a")
    (camera,) = studio.get("cameras")["cameras"]
    assert not removes_it_in(shutil.copytree(old_model, tmp_path / "copy"))
    assert removes_it_in(old_model.rename(tmp_path / "moved"))
