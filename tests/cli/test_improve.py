"""`tck improve`, and the comparison that `retrain` and `add` share with it."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import tck
from tck.base.progress import silent
from tck.data.gather import gather
from tck.data.inputs import Inputs
from tck.data.runs import runs
from tck.formats.resolve import resolve_tests
from tck.model.model import load_model
from tck.project.project import Project
from tck.project.training import MOST_FRAMES, _thinned
from tck.rendered import tabletop
from tck.rendered.turntable import film, photograph
from tck.review.comparison import Comparison


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """As `tck watch --keep` leaves it, with a clip of a block that was never taught."""
    root = tmp_path_factory.mktemp("kept")
    (root / "bench").mkdir()
    film(root / "bench/20260101T000000Z-unsure.mp4", [7])
    photograph(root / "loose", 2, [100, 200])
    return root


def test_a_model_that_is_no_worse_is_kept_with_its_tests_and_the_users_threshold(run, trained, files, kept, tmp_path):
    model = shutil.copytree(trained("pretrained"), tmp_path / "model")
    confidence = sorted(record["confidence"] for record in tck.predict(model, files / "test"))
    Project(model).set_threshold((confidence[11] + confidence[12]) / 2)
    before = tck.evaluate(model, files / "test")

    (result,) = run.json("improve", model, kept, "--test", files / "test")
    after = tck.evaluate(model, files / "test")
    assert (result["kept"], result["compared_on"], result["worse"]) == (True, "test pictures", [])
    assert result["before"]["accuracy"] == before["accuracy"]
    assert result["after"]["accuracy"] == after["accuracy"]
    assert result["after"]["coverage"] == result["before"]["coverage"] < 1
    assert load_model(model).head.calibrator.from_service
    first = result["questions"][0]
    assert first["path"].endswith("unsure.mp4")
    assert first["guess"] is None

    facts = tck.info(model)
    assert (facts["test_pictures"], facts["photos"], facts["unlabelled_photos"]) == (48, 4, 2)
    assert run("undo", model).stdout.startswith("Took back: improve")
    assert tck.evaluate(model, files / "test") == before


def test_a_worse_model_is_not_kept_but_its_tests_are_and_add_warns_by_them(run, own_model, files, kept, tmp_path):
    manifest = json.loads((own_model / "manifest.json").read_text())
    manifest["settings"] |= {
        "steps": 1,
        "size": 16,
        "network": {"kind": "convnet", "width": 4, "embedding": 2, "detail": False},
    }
    (own_model / "manifest.json").write_text(json.dumps(manifest))
    before = tck.evaluate(own_model, files / "test")

    said = run("improve", own_model, kept, "--test", files / "test").stdout
    assert "stays as it was, since the new model is worse: accuracy fell" in said
    assert "Right, in the class " in said
    assert tck.evaluate(own_model, files / "test") == before
    assert not list(own_model.glob("*checkpoint*"))

    photograph(tmp_path / "twin/twin", 1, range(6, 360, 30))
    assert "On its test pictures, the model is now worse: accuracy" in run("add", own_model, tmp_path / "twin").stderr


def test_the_answers_to_its_questions_test_the_improvement_and_label_their_tracks(run, own_model, tmp_path):
    film(tmp_path / "kept.mp4", [7, 8])
    said = run("improve", own_model, tmp_path / "kept.mp4", "--force").stdout
    assert all(row in said for row in ("  Wrong\n", "  Blind frames named\n", "  Threshold\n", "s: was "))
    assert "%" not in said.partition("Compared on labelled pictures")[2]

    (tmp_path / "answers.csv").write_text("path,label,time\nkept.mp4,plain,0.5\n")
    result = tck.add(own_model, tmp_path / "answers.csv")
    assert (result["last_improvement"]["compared_on"], result["last_improvement"]["after"]["count"]) == ("answers", 1)
    assert result["moved"]["after"]["threshold"] == result["threshold"]
    model = load_model(own_model)
    examples = model.examples
    first, second = (examples.source == examples.source[examples.is_frame][-1]) & [
        examples.time < 3,
        examples.time >= 3,
    ]
    assert set(examples.reached[first]) == {model.classes.index("plain")}
    assert set(examples.sureness[first]) == {1}
    assert model.classes.index("plain") not in examples.reached[second]


def test_without_test_pictures_the_labelled_ones_show_harm(own_model, tmp_path, caplog):
    same = load_model(own_model)
    unchanged = Comparison.of(same, same, "cpu", silent).summary()
    assert (unchanged["compared_on"], unchanged["worse"], unchanged["fell"]) == ("labelled pictures", [], [])
    for number in (1, 2):
        photograph(tmp_path / f"others/{number}", number, range(1, 360, 4))
    tck.add(own_model, other=tmp_path / "others")
    assert "On its labelled pictures, the model is now worse: right answers given fell" in caplog.text


def test_a_finder_is_compared_on_scenes_as_evaluate_scores_it(finding, tmp_path):
    scenes = shutil.copytree(finding / "scenes", tmp_path / "scenes")
    old = load_model(finding / "model")
    tests = gather(Inputs(resolve_tests(finding / "scenes", multi_label=False, scenes=True)), old.keeping, silent)
    new = old.with_contents(old.collection.merged(tests), old.gallery, old.head)
    new = new.with_calibrator(old.head.with_threshold(1).calibrator)
    result = Comparison.of(old, new, "cpu", silent).summary()
    for row, picture in enumerate(tests.picture):  # the very pictures that the model keeps, which are JPEGs
        Image.fromarray(picture.image()).save(scenes / Path(tests.source[row]).name)
    expected = tck.evaluate(old.folder, scenes)
    assert all(result["before"][key] == expected[key] for key in ("right", "wrong", "unknown", "map50", "false_finds"))
    assert result["before"]["count"] == 18
    assert result["after"]["coverage"] == 0
    assert result["worse"][0].startswith("right answers given fell")
    assert Comparison.of(old, old, "cpu", silent).summary()["compared_on"] == "labelled pictures"


def test_bad_input_is_refused_before_any_training(run, model, files, kept, tmp_path):
    assert "no such file" in run.fails("improve", model, tmp_path / "absent")
    assert "holds no images or videos" in run.fails("improve", model, tmp_path)
    assert "shows none of the model's classes" in run.fails("improve", model, kept, "--test", files / "new")


@pytest.mark.parametrize("lengths", [[9000], [24] * 600])
def test_long_footage_is_thinned_to_tracks_that_still_have_several_frames(collection_of, lengths):
    thinned = _thinned(collection_of(["a"], lengths))
    assert thinned.classes == ("a",)
    assert 0.9 * MOST_FRAMES < thinned.is_frame.sum() <= MOST_FRAMES
    assert min(map(len, runs(thinned.track)[1:])) >= 7


def test_without_test_pictures_a_lax_threshold_is_worse_for_the_untaught_things_that_it_names(model):
    old = load_model(model)
    lax = old.with_calibrator(old.head.with_threshold(0).calibrator)
    comparison = Comparison.of(old, lax, "cpu", silent)
    assert any("untaught things given a name rose" in fault for fault in comparison.worse)


def test_a_threshold_that_is_set_during_training_survives_it(own_convnet):
    def progress(stage, done, *_):
        if (stage, done) == ("Saving", 0):
            Project(own_convnet).set_threshold(0.123)

    tck.retrain(own_convnet, steps=2, progress=progress)
    assert load_model(own_convnet).head.calibrator.from_service


def test_a_finder_that_improves_keeps_its_recall_and_asks_about_boxes(finding, run, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    tabletop.photograph_together(tmp_path / "place", [1, 2, 3], scenes=3, each=2)
    (result,) = run.json("improve", model, tmp_path / "place", "--test", finding / "scenes", "--force")
    assert (result["kept"], result["compared_on"], result["after"]["count"]) == (True, "test pictures", 18)
    assert tck.evaluate(model, finding / "scenes")["recall"] >= 0.8
    assert result["questions"]
    assert all(len(question["objects"]) >= 2 for question in result["questions"])
