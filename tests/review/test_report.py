import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tck
from tck.model import history
from tck.model.revise import enrolled


@pytest.fixture(scope="module")
def report(model, files, names, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    test = shutil.copytree(files / "test", folder / "test")
    (test / "plain/5.png").rename(test / names[3] / '"><script>alert(2)<.png')
    (test / names[2] / "35.png").rename(test / names[4] / "moved.png")
    return tck.report(model, test, video=files / "video.mp4", output=folder / "report.html")


def test_the_verdict_and_doubts_follow_the_figures(report):
    assert "46 of 48 things rightly and 2 wrongly" in report["verdict"]
    assert sorted(map(os.path.basename, report["doubts"])) == ['"><script>alert(2)<.png', "moved.png"]


def test_untaught_things_that_get_a_name_are_shown_as_mistakes(model, files, tmp_path):
    test = shutil.copytree(files / "test", tmp_path / "test")
    (test / "broken").mkdir()
    for name in ("5.png", "35.png"):
        (test / "plain" / name).rename(test / "broken" / name)
    assert "not ready" in tck.report(model, test, output=tmp_path / "report.html")["verdict"]
    section = (tmp_path / "report.html").read_text().partition('id="untaught"')[2].partition("</section>")[0]
    assert section.count("<figcaption>broken<") == 2


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_works_offline_in_a_browser(report, names, width):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        faults = []
        requests = []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"file://{report['path']}")

        assert all(name in page.inner_text("body") for name in names.values())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        shown = page.locator("#mistakes .card:visible").count()
        page.select_option("#mistake-filter", index=1)
        assert 0 < page.locator("#mistakes .card:visible").count() < shown
        page.locator("#threshold").fill("0")
        assert "accepts 100.0% (" in page.inner_text("#threshold-effect")
        page.select_option("#clip-filter", index=1)
        assert page.locator("polyline.chosen").count() == 4
        for layer in ("tiles", "paths"):
            assert page.is_visible(f"#{layer}")
            page.uncheck(f"#show-{layer}")
            assert not page.is_visible(f"#{layer}")
        assert faults == []
        assert [url for url in requests if not url.startswith("data:")] == [f"file://{report['path']}"]


def test_it_says_when_labels_went_to_the_wrong_clip_or_the_test_is_unlike_training(trained, files, names, tmp_path):
    model = shutil.copytree(trained("pretrained"), tmp_path / "model")
    for number, name in names.items():
        (folder := tmp_path / "noise" / name).mkdir(parents=True)
        Image.fromarray(np.random.default_rng(number).integers(0, 256, (64, 64, 3), np.uint8)).save(folder / "0.png")

    def said(test):
        text = Path(tck.report(model, test, output=tmp_path / "r.html")["path"]).read_text()
        return "Labels went to the wrong clips" in text, "unlike all the training ones" in text

    assert (said(files / "test"), said(tmp_path / "noise")) == ((False, False), (False, True))
    history.edit(
        model,
        "mislead",
        lambda old: enrolled(old, old.collection, old.examples.with_reach((old.examples.reached + 1) % 4)),
    )
    assert said(files / "test") == (True, False)
