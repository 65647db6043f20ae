import dataclasses
import io
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image

import tck
from tck.media.paths import media_under
from tck.model.timeline import Moment, smoothed


@pytest.fixture(scope="module")
def recogniser(model):
    return tck.load(model)


def test_every_form_of_a_picture_gets_the_same_frozen_answer(recogniser, files, names):
    path = files / "test/plain/35.png"
    answer = recogniser(path)
    image = Image.open(path)
    turned = io.BytesIO()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image.rotate(90).save(turned, "PNG", exif=exif)
    forms = [str(path), path.read_bytes(), image, np.asarray(image), np.asarray(image.convert("RGBA"))]
    assert [*map(recogniser, [*forms, turned.getvalue(), Image.open(turned)])] == [answer] * 7
    assert recogniser(np.asarray(image)[..., ::-1], bgr=True) == answer
    assert [other.label for other in recogniser(forms)] == ["plain"] * 5
    assert recogniser([]) == []
    classes, scores = zip(*answer.ranking, strict=True)
    assert (classes[0], sorted(classes), list(scores)) == ("plain", sorted(names.values()), sorted(scores)[::-1])
    with pytest.raises(dataclasses.FrozenInstanceError):
        answer.label = "other"


def test_it_answers_as_predict_does(trained, model_kind, files):
    paths = [*media_under(files / "test")[::5], *media_under(files / "new")]
    answers = tck.load(trained(model_kind))(paths)
    records = tck.predict(trained(model_kind), paths)
    assert [answer.label for answer in answers] == [record["label"] for record in records]
    assert [answer.confidence for answer in answers] == pytest.approx([r["confidence"] for r in records], abs=5e-3)


@pytest.mark.parametrize(
    ("given", "message"),
    [(b"text", "not a readable image"), ("gone.png", "no such file"), (np.zeros((4, 4, 3)), "float64"), (3, "int")],
)
def test_what_is_no_picture_is_one_line(recogniser, given, message):
    with pytest.raises(tck.TckError, match=message):
        recogniser(given)


def test_threads_share_it_and_it_outlives_its_folder(own_model, files):
    recogniser = tck.load(own_model)
    paths = media_under(files / "test") * 4
    shutil.rmtree(own_model)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(recogniser, paths)) == [*map(recogniser, paths)]


def test_it_streams_a_video_and_a_camera(recogniser, files, names, camera):
    answers = list(recogniser.stream(files / "video.mp4"))
    assert [answer.ranking[0][0] for answer in answers] == [name for name in names.values() for _ in range(36)]
    assert [answer.time for answer in recogniser.stream(files / "video.mp4", fps=1)] == pytest.approx(range(12))
    assert next(recogniser.stream(0)).label == "plain"


def test_loading_needs_neither_tensorflow_nor_the_config(model, files):
    code = "import sys, tck; tck.load(sys.argv[1])(sys.argv[2]); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-P", "-c", code, model, files / "photos/plain/0.png"], text=True
    )
    assert not {"tensorflow", "keras", "pydantic", "sklearn", "tck.config"} & set(modules.split())


def test_smoothing_mends_a_flicker_but_never_crosses_a_cut():
    truth = [0] * 10 + [1] * 2
    moments = [Moment(None, np.eye(2)[1 if at == 4 else shot], 0.9, at / 12, shot) for at, shot in enumerate(truth)]
    assert [(m.scores.argmax(), m.confidence) for m in smoothed(moments, 0.5, 0.5)] == [(best, 0.9) for best in truth]
