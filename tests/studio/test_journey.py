"""From an empty folder to an exported model, in a real browser. TCK_SCREENSHOTS names a folder for pictures of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tck
from tck.rendered.turntable import film, photograph

expect = pytest.importorskip("playwright.sync_api").expect
TRAINING = 240_000  # milliseconds


def look(page, name):
    """Nothing may overflow, at a laptop's width or a phone's."""
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        if os.environ.get("TCK_SCREENSHOTS"):
            page.wait_for_timeout(300)
            page.screenshot(path=Path(os.environ["TCK_SCREENSHOTS"], f"{name}-{width}.png"))


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()
    page.wait_for_selector(f"main[data-screen={screen.lower()}]")


def test_a_newcomer_films_labels_trains_tries_reviews_and_exports(serve, visit, names, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    (folder / "settings.toml").write_text("size = 32\nsteps = 100\nnetwork.width = 16")
    for number in (2, 3):
        photograph(tmp_path / str(number), number, [0])
        photograph(tmp_path / f"test-{number}", number, range(5, 360, 60))
    film(tmp_path / "footage.mp4", [2, 3, 4])
    (tmp_path / "2/broken.jpg").write_text("no")
    page = visit(serve(folder).address, allow="400")

    expect(page.get_by_role("heading", name="What should it recognise?")).to_be_visible()
    look(page, "empty")
    for name in ("tower", "drum", names[3]):
        page.keyboard.type(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("region", name=name)).to_be_visible()
    page.get_by_role("region", name="tower").get_by_role("button", name="Film").click()
    page.get_by_role("button", name="Film 6 seconds").click()
    look(page, "film")
    expect(page.get_by_role("region", name="tower")).to_contain_text("1 clip", timeout=20_000)
    for name, number in (("drum", 2), (names[3], 3)):
        page.get_by_role("region", name=name).locator("input").set_input_files([*(tmp_path / str(number)).iterdir()])
        expect(page.get_by_role("region", name=name)).to_contain_text("1 photo")
    expect(page.locator(".fault")).to_contain_text("broken.jpg: is not a readable image")
    page.locator(".fault button").click()
    page.get_by_role("region", name="Unlabelled footage").locator("input").set_input_files(tmp_path / "footage.mp4")
    expect(page.get_by_role("region", name="Unlabelled footage")).to_contain_text("1 file")
    look(page, "gather")

    go(page, "Train")
    look(page, "train")
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("button", name="Cancel").wait_for()
    page.reload()
    page.get_by_role("img", name="label loss").wait_for(timeout=TRAINING)
    look(page, "training")
    page.get_by_role("link", name="Try it").wait_for(timeout=TRAINING)
    look(page, "trained")

    go(page, "Label")
    look(page, "label")
    page.keyboard.press("n")
    page.keyboard.type("vase")
    page.keyboard.press("Enter")
    expect(page.locator(".card", has_text="vase").filter(has_text="Your label")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.locator("main")).not_to_contain_text("vase")

    go(page, "Try")
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator("#answer h2")).to_have_text("tower")
    look(page, "try")
    page.locator("input[type=file]").set_input_files(tmp_path / "test-2/65.png")
    expect(page.locator("#answer .bar").first).to_contain_text("drum")
    page.keyboard.press("c")
    page.get_by_role("dialog").get_by_role("button", name="tower").click()
    expect(page.locator("#answer h2")).to_have_text("tower")
    expect(page.locator("#undo")).to_contain_text("correct")
    page.locator("#undo").click()
    expect(page.locator("#undo")).not_to_contain_text("correct")
    page.get_by_role("slider").fill("1")
    expect(page.locator("#answer h2")).to_have_text("Unknown")
    page.get_by_role("slider").fill("0.25")
    page.get_by_role("button", name="Keep this threshold").click()
    expect(page.locator("#undo")).to_contain_text("threshold")

    go(page, "Review")
    page.get_by_label("Which thing").select_option("drum")
    page.locator("#tests input").set_input_files([*(tmp_path / "test-2").iterdir(), tmp_path / "test-3/5.png"])
    expect(page.locator("h1")).to_contain_text("of 7 test images", timeout=20_000)
    look(page, "review")

    go(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download model.onnx").click()
    download.value.save_as(tmp_path / "model.onnx")
    look(page, "export")
    (tmp_path / "recognise.py").write_text(page.inner_text("#snippet"))
    python = os.environ.get("TCK_BARE_PYTHON", sys.executable)
    assert subprocess.check_output([python, "recognise.py", "2/0.png"], cwd=tmp_path, text=True).startswith("drum ")
    facts = tck.info(folder / "model")
    assert (set(facts["classes"]), facts["threshold"]) == ({"tower", "drum", names[3]}, 0.25)


def test_a_refused_camera_gets_a_plain_message(serve, visit, old_model):
    page = visit(serve(old_model).address, camera=False)
    go(page, "Try")
    page.get_by_role("button", name="Start the camera").click()
    expect(page.locator(".fault")).to_contain_text("The camera was refused")


def test_a_model_that_finds_shows_cut_outs_boxes_and_counts(serve, visit, finding, tmp_path):
    shutil.copytree(finding / "photos", tmp_path / "things")
    shutil.copytree(finding / "model", tmp_path / "model")
    page = visit(serve(tmp_path).address)
    go(page, "Train")
    page.get_by_role("button", name="See the cut-outs").click()
    page.get_by_role("button", name="Reject").first.wait_for(timeout=TRAINING)
    page.get_by_role("button", name="Reject").first.scroll_into_view_if_needed()
    look(page, "cuts")
    count = page.get_by_role("button", name="Reject").count()
    page.get_by_role("button", name="Reject").first.click()
    expect(page.get_by_role("button", name="Reject")).to_have_count(count - 1)
    go(page, "Try")
    page.locator("input[type=file]").set_input_files(finding / "scenes/0.png")
    expect(page.locator("#answer h2")).to_have_text("3 found")
    look(page, "find")
