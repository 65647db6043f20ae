"""Any run of edits, undoing and retraining, on every kind of model, against a plain record of what it was given."""

import csv
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image

import tck
from tck.base.devices import open_session, session_runner
from tck.data.marks import Role
from tck.data.sources import short_source
from tck.media.images import read_image
from tck.media.paths import media_under
from tck.model.history import DEPTH
from tck.model.model import load_model
from tck.project import corrections
from tck.project.project import Project
from tck.rendered import tabletop

RELEASED = Path(__file__).parents[1] / "released"
NAMES = st.sampled_from(["plain", "円柱 é", "block-1", "block-2", "a", "b", "=c"])


def held(model):
    collection = load_model(model).collection
    return {
        (short_source(source), name)
        for source, names in zip(collection.source, collection.names, strict=True)
        for name in names
    }


def pictures_in(model):
    """Each picture that the user gave, with the file that it came from and whether it has a label."""
    collection = load_model(model).collection
    rows = zip(collection.source, collection.picture, collection.names, strict=True)
    return Counter((short_source(source), picture.packed(), bool(names)) for source, picture, names in rows)


def check_edits(original, photos, runs, steps, retrains=False):
    """With `retrains`, each run also trains the model again once, after some edits."""
    finds = tck.info(original)["finds"]

    class Edits(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.scratch = Path(tempfile.mkdtemp())
            self.model = shutil.copytree(original, self.scratch / "model")
            self.labels = held(self.model)
            self.past = []
            self.config = tck.info(self.model)["config"]
            self.older_changes = len(tck.info(self.model)["history"])
            self.until_retraining = -1

        def teardown(self):
            shutil.rmtree(self.scratch)

        @property
        def classes(self):
            return {name for _, name in self.labels}

        def table(self, rows, header=("path", "label")):
            with (self.scratch / "t.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header, *rows])
            return self.scratch / "t.csv"

        def attempt(self, allowed, labels, edit, *arguments, **options):
            if not allowed:
                with pytest.raises(tck.TckError):
                    edit(self.model, *arguments)
                return
            before = pictures_in(self.model)
            self.past = [*self.past, (self.labels, before, tck.predict(self.model, photos))][-DEPTH:]
            self.older_changes = min(self.older_changes, DEPTH - len(self.past))
            edit(self.model, *arguments, **options)
            labelled_before, self.labels = self.labels, labels
            sources = {source for source, _ in labels}
            due = {picture for picture in before if picture[0] in sources or not picture[2]}
            if edit is tck.remove:  # which takes the class's footage too, and paints its boxes out of scenes
                due = {picture for picture in due if picture[2] and (picture[0], *arguments) not in labelled_before}
            assert due <= set(pictures_in(self.model))

        @initialize(after=st.integers(2, steps // 2 + 1))
        def plan_retraining(self, after):
            self.until_retraining = after if retrains else -1

        @rule(rows=st.sets(st.tuples(st.sampled_from([*map(str, photos)]), NAMES), min_size=1, max_size=3))
        def add(self, rows):
            clear = self.config["multi_label"] or len(dict(rows)) == len(rows)
            teachable = self.config["gallery"]["classifier"] == "knn" or {name for _, name in rows} <= self.classes
            self.attempt(
                clear and teachable,
                self.labels | {(short_source(path), name) for path, name in rows},
                tck.add,
                self.table(sorted(rows)),
            )

        @precondition(lambda _: finds)
        @rule(names=st.tuples(NAMES, NAMES))
        def add_a_scene_with_boxes(self, names):
            image, boxes = tabletop.scene([(5, 10, 40, 30), (6, 70, 200, 120)])
            Image.fromarray(image).save(scene := self.scratch / "scene.png")
            rows = [(scene, name, *box) for name, box in zip(names, boxes, strict=True)]
            table = self.table(rows, ("path", "label", "left", "top", "right", "bottom"))
            others = {pair for pair in self.labels if pair[0] != short_source(scene)}
            self.attempt(True, others | {(short_source(scene), name) for name in names}, tck.add, table)

        @rule(at=st.integers(0, 9))
        def remove(self, at):
            name = [*sorted(self.classes), "no such class"][at % (len(self.classes) + 1)]
            left = {pair for pair in self.labels if pair[1] != name}
            self.attempt(name in self.classes and len(self.classes) > (1 if finds else 2), left, tck.remove, name)

        @rule(at=st.integers(0, 9), new=NAMES)
        def rename(self, at, new):
            old = sorted(self.classes)[at % len(self.classes)]
            renamed = {(source, new if name == old else name) for source, name in self.labels}
            enough = finds or len({name for _, name in renamed}) > 1
            self.attempt(old != new and enough, renamed, tck.rename, old, new)

        # Retrained for two steps, a finder finds nothing to calibrate on.
        @precondition(lambda self: not (finds and retrains) or self.until_retraining > 0)
        @rule()
        def calibrate(self):
            self.attempt(True, self.labels, tck.calibrate, self.table(zip(photos, sorted(self.classes), strict=False)))

        @precondition(lambda self: self.past or not self.older_changes)
        @rule()
        def undo(self):
            if not self.past:
                return self.attempt(False, None, tck.undo)
            tck.undo(self.model)
            self.labels, pictures, answers = self.past.pop()
            assert pictures_in(self.model) == pictures
            assert tck.predict(self.model, photos) == answers

        @invariant()
        def it_is_whole_before_and_after_any_retraining(self):
            self.check()
            self.until_retraining -= 1
            if self.until_retraining == 0:
                self.attempt(True, self.labels, tck.retrain, steps=2)
                assert pictures_in(self.model) == self.past[-1][1]
                self.check()

        def check(self):
            facts = tck.info(self.model)
            assert held(self.model) == self.labels
            assert set(facts["classes"]) == self.classes
            assert len(facts["history"]) == len(self.past) + self.older_changes
            model = load_model(self.model)
            collection = model.collection
            examples = model.examples
            for row, (origin, mark) in enumerate(zip(examples.origin, examples.mark, strict=True)):
                given = collection.names[origin] if mark < 0 else (collection.marks[origin][mark].label,)
                assert examples.names[row] == (() if examples.is_other[row] else given)
            file = Path(tck.export(self.model)["path"])  # which is compared with the model as it is written
            if not finds:
                batch = next(model.embedder().inputs(map(read_image, photos)))
                expected = [record["confidence"] for record in tck.predict(self.model, photos)]
                assert session_runner(open_session(file))(batch)["confidence"] == pytest.approx(expected, abs=0.01)

    options = {
        "deadline": None,
        "database": None,
        "suppress_health_check": list(HealthCheck),
        "phases": [Phase.generate],
    }
    run_state_machine_as_test(
        seed(0)(Edits), settings=settings(max_examples=runs, stateful_step_count=steps, **options)
    )


@pytest.fixture
def alone(tmp_path):
    """Photos of two more blocks, on the table that the finders know."""
    for number in (5, 6):
        tabletop.photograph_alone(tmp_path / f"alone/{number}", number, 2)
    return media_under(tmp_path / "alone")


def test_any_edits_keep_a_model_whole(trained, model_kind, files):
    check_edits(trained(model_kind), media_under(files / "new")[1:5], runs=2, steps=8)


@pytest.mark.parametrize("name", ["format-1/convnet", "format-1/paper", "format-2/naming"])
def test_any_edits_keep_a_released_model_whole(name, files):
    check_edits(RELEASED / name, media_under(files / "new")[1:5], runs=2, steps=6, retrains=name == "format-2/naming")


def test_any_edits_keep_a_finder_whole(finding, alone):
    check_edits(finding / "model", alone, runs=2, steps=10, retrains=True)


def test_any_edits_keep_a_released_finder_whole(alone):
    check_edits(RELEASED / "format-2/finding", alone, runs=3, steps=8)


def test_a_finder_keeps_its_originals_and_a_removed_class_really_goes(finding, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    tck.add(model, finding / "scenes/boxes.csv")
    before = load_model(model)
    photos = before.collection.rows_of(Role.THING)
    assert {image.shape for image in before.collection.images(photos)} == {(tabletop.HEIGHT, tabletop.WIDTH, 3)}
    facts = tck.info(model)
    assert facts["photos"] == 3 * 8 + 6
    assert 0 < facts["labelled_frames"] <= facts["frames"] <= 56
    gone = [before.collection.picture[row].packed() for row in photos if before.collection.names[row] == ("block-1",)]

    tck.remove(model, "block-1")
    after = load_model(model)
    saved = b"".join(after.read(name) for name in after.manifest["files"])
    assert len(gone) == 8
    assert not any(picture in saved for picture in gone)
    scenes = after.collection.marks[after.collection.rows_of(Role.SCENE)]
    assert [{mark.label for mark in marks} for marks in scenes] == [{None, "block-2", "block-3"}] * 6


def test_a_followed_thing_or_a_box_can_be_labelled_or_taken_out(finding, tmp_path):
    model = shutil.copytree(finding / "model", tmp_path / "model")
    tck.add(model, finding / "scenes/boxes.csv")
    examples = load_model(model).examples
    followed = examples.track[examples.is_open][0]
    box, other_box = list(dict.fromkeys(examples.track[examples.mark >= 0].tolist()))[:2]

    labelled = Project(model).change("label", lambda old: corrections.label_track(old, followed, "new"))
    regions = labelled.collection.rows_of(Role.REGION)
    assert [labelled.collection.names[row] for row in regions] == [("new",)] * (examples.track == followed).sum()
    assert sorted(labelled.examples.key) == sorted(examples.key)

    Project(model).change("label", lambda old: corrections.label_track(old, box, "new"))
    changed = Project(model).change("drop", lambda old: corrections.drop_tracks(old, [other_box]))
    marks = changed.collection.marks[changed.collection.rows_of(Role.SCENE)[0]]
    assert [mark.label for mark in marks[:2]] == ["new", None]
    assert other_box not in changed.examples.track


@pytest.mark.parametrize("damaged", ["finder.onnx", "embedder.keras", "store"])
def test_every_edit_refuses_a_damaged_model(damaged, run, snapshot, tmp_path):
    model = shutil.copytree(RELEASED / "format-2/finding", tmp_path / "model")
    name = next(name for name in load_model(model).manifest["files"] if name.startswith(damaged))
    (model / name).write_bytes((model / name).read_bytes()[:-1] + b"?")
    before = snapshot(model)
    tabletop.photograph_alone(tmp_path / "new/two", 2, 1)
    new = [tmp_path / "new"]
    for command, rest in {
        "rename": ["two", "2"],
        "remove": ["two"],
        "add": new,
        "calibrate": new,
        "retrain": [],
    }.items():
        assert "is damaged" in run.fails(command, model, *rest)
    with pytest.raises(tck.TckError, match="is damaged"):
        Project(model).set_threshold(0.5)
    assert snapshot(model) == before
