"""Any run of edits, on every kind of model, against a plain record of which photo has which labels."""

import csv
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import tck
from tck.base.devices import open_session, session_runner
from tck.media.images import read_image
from tck.media.paths import media_under
from tck.model.history import DEPTH
from tck.model.model import load_model

FORMAT_1 = Path(__file__).parents[1] / "released/format-1"
NAMES = st.sampled_from(["plain", "円柱 é", "block-1", "block-2", "a", "b", "=c"])


def held(model):
    collection = load_model(model).collection
    return {(source, name) for source, names in zip(collection.source, collection.names, strict=True) for name in names}


def check_edits(original, photos, runs, steps):
    class Edits(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.scratch = Path(tempfile.mkdtemp())
            self.model = shutil.copytree(original, self.scratch / "model")
            self.labels, self.past, self.config = held(self.model), [], tck.info(self.model)["config"]

        def teardown(self):
            shutil.rmtree(self.scratch)

        @property
        def classes(self):
            return {name for _, name in self.labels}

        def table(self, rows):
            with (self.scratch / "t.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("path", "label"), *rows])
            return self.scratch / "t.csv"

        def attempt(self, allowed, labels, edit, *arguments):
            if not allowed:
                with pytest.raises(tck.TckError):
                    edit(self.model, *arguments)
                return
            self.past = [*self.past, (self.labels, tck.predict(self.model, photos))][-DEPTH:]
            edit(self.model, *arguments)
            self.labels = labels

        @rule(rows=st.sets(st.tuples(st.sampled_from([*map(str, photos)]), NAMES), min_size=1, max_size=3))
        def add(self, rows):
            clear = self.config["multi_label"] or len(dict(rows)) == len(rows)
            teachable = self.config["gallery"]["classifier"] == "knn" or {name for _, name in rows} <= self.classes
            self.attempt(clear and teachable, self.labels | rows, tck.add, self.table(sorted(rows)))

        @rule(name=NAMES)
        def remove(self, name):
            left = {pair for pair in self.labels if pair[1] != name}
            self.attempt(name in self.classes and len(self.classes) > 2, left, tck.remove, name)

        @rule(at=st.integers(0, 9), new=NAMES)
        def rename(self, at, new):
            old = sorted(self.classes)[at % len(self.classes)]
            renamed = {(source, new if name == old else name) for source, name in self.labels}
            self.attempt(old != new and len({name for _, name in renamed}) > 1, renamed, tck.rename, old, new)

        @rule()
        def calibrate(self):
            self.attempt(True, self.labels, tck.calibrate, self.table(zip(photos, sorted(self.classes), strict=False)))

        @rule()
        def undo(self):
            if not self.past:
                return self.attempt(False, None, tck.undo)
            tck.undo(self.model)
            self.labels, answers = self.past.pop()
            assert tck.predict(self.model, photos) == answers

        @invariant()
        def it_opens_holds_its_labels_and_exports(self):
            facts = tck.info(self.model)
            assert (held(self.model), set(facts["classes"])) == (self.labels, self.classes)
            assert len(facts["history"]) == len(self.past)
            run = session_runner(open_session(Path(tck.export(self.model)["path"])))
            batch = next(load_model(self.model).embedder().inputs(map(read_image, photos)))
            expected = [record["confidence"] for record in tck.predict(self.model, photos)]
            assert run(batch)["confidence"] == pytest.approx(expected, abs=0.01)

    options = {
        "deadline": None,
        "database": None,
        "suppress_health_check": list(HealthCheck),
        "phases": [Phase.generate],
    }
    run_state_machine_as_test(
        seed(0)(Edits), settings=settings(max_examples=runs, stateful_step_count=steps, **options)
    )


def test_any_edits_keep_a_model_whole(trained, model_kind, files):
    check_edits(trained(model_kind), media_under(files / "new")[1:5], runs=2, steps=8)


@pytest.mark.parametrize("kind", ["convnet", "paper"])
def test_any_edits_keep_a_model_of_format_1_whole(kind, files):
    check_edits(FORMAT_1 / kind, media_under(files / "new")[1:5], runs=2, steps=6)
