"""`suggest --random`, and `calibrate` on its marked answers."""

import csv
import json

import pytest
from scipy.stats import binomtest

import tck
from tck.project.checking import answers_needed
from tck.rendered.turntable import photograph
from tck.review.measures import in_words


@pytest.mark.parametrize(("share", "errors"), [(0.95, 0), (0.95, 1), (0.95, 7), (0.99, 0), (0.99, 3)])
def test_the_answers_needed_are_the_fewest_that_pass_an_exact_test(share, errors):
    needed = answers_needed(share, errors)
    enough, too_few = (binomtest(total - errors, total, share, "greater").pvalue for total in (needed, needed - 1))
    assert enough <= 0.1 < too_few


def test_a_share_is_shown_with_its_count_and_interval():
    low, high = binomtest(43, 45).proportion_ci(method="wilson")
    assert in_words(43 / 45, 45) == f"95.6% (43 of 45; {low:.1%} to {high:.1%})"


def mark(folder, is_right, count=None):
    """As a spreadsheet in Germany saves it. Gives the marks."""
    with (folder / "check.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows[:count]:
        row["right"] = "Yes" if is_right(row) else "N"
    with (folder / "check.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return [row["right"] == "Yes" for row in rows[:count]]


def test_marked_answers_give_the_real_figure_and_a_threshold_that_refuses_the_wrong_ones(run, own_model, tmp_path):
    place = tmp_path / "place"
    photograph(place / "plain", 1, range(3, 360, 9))
    photograph(place / "untaught", 7, range(3, 360, 18))

    def is_right(row):
        return row["answer"] == "plain" and "untaught" not in row["source"]

    run("calibrate", own_model, place, "--reject", 0)  # so it names them all
    run("suggest", own_model, "--unlabelled", place, "--random", "-n", 40, "-o", tmp_path / "first")
    marks = mark(tmp_path / "first", is_right, count=30)
    assert 10 < sum(marks) < 30
    said = run("calibrate", own_model, tmp_path / "first").stdout
    assert f"these were right: {in_words(sum(marks) / 30, 30)}" in said
    assert f"{answers_needed(0.95, 30 - sum(marks)) - 30} more without an error would show that 95%" in said
    after = tck.evaluate(own_model, place)
    assert after["right"] > 0.8
    assert after["unknown_accepted"] <= 3

    again = run.json("suggest", own_model, "--unlabelled", place, "--random", "-o", tmp_path / "second")
    assert len(again) == 30
    marks += mark(tmp_path / "second", is_right)
    for _ in range(2):  # no answer counts twice
        assert tck.calibrate(own_model, tmp_path / "second/check.csv")["count"] == 60
    assert tck.info(own_model)["estimate"]["accuracy"] == sum(marks) / 60


def test_a_sample_that_cannot_be_trusted_is_refused(run, own_model, files, tmp_path):
    sample = tmp_path / "sample"
    assert "Give others" in run.fails("suggest", own_model, "--unlabelled", files / "photos", "--random", "-o", sample)
    run("suggest", own_model, "--unlabelled", files / "test", "--random", "-n", 3, "-o", sample)
    assert "no answer marked" in run.fails("calibrate", own_model, sample)
    name = next(iter(json.loads((sample / "sample.json").read_text())["answers"]))
    for rows, cause in {f"{name},maybe": "line 2: 'maybe' is no mark", "a.jpg,yes": "not in this sample"}.items():
        (sample / "check.csv").write_text(f"path,right\n{rows}\n")
        assert cause in run.fails("calibrate", own_model, sample)
    (sample / "check.csv").write_text(f"path,right\n{name},yes\n")
    tck.add(own_model, files / "new")
    assert "before a change" in run.fails("calibrate", own_model, sample)


def test_a_finders_sample_is_of_its_finds(finding, tmp_path):
    records = tck.suggest(finding / "model", unlabelled=finding / "scenes", n=4, random=True, output=tmp_path / "s")
    for record in records:
        (found,) = tck.find(finding / "model", record["path"], threshold=0)
        assert any(each["box"] == pytest.approx(record["box"], abs=4) for each in found["objects"])
    assert len(records) == 4
