import shutil
import signal
import time

import keras
import numpy as np
import pytest
import tensorflow as tf

import tck
from tck.media.encode import writing_video
from tck.media.video import Reader
from tck.rendered.turntable import Block, film, photograph
from tools.long_runs import cluster_settings

# A shell's background jobs start with SIGINT ignored.
HEED_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


@pytest.fixture
def small(files):
    return ("train", files / "photos", "--video", files / "video.mp4", "--size", 32, "--config", files / "convnet.toml")


def test_video_carries_one_photo_to_views_never_seen(model, files, run):
    (result,) = run.json("evaluate", model, files / "test")
    assert result["count"] == 48
    assert result["accuracy"] == result["mean_class_accuracy"] > 0.95
    (facts,) = run.json("info", model)
    assert (facts["frames"], facts["labelled_frames"], facts["steps"]) == (144, 144, 20)


def test_the_folder_holds_curves_and_a_keras_model_of_stock_layers(model):
    assert (model / "curves.csv").read_text().splitlines()[-1].startswith("20,")
    events = list(tf.compat.v1.train.summary_iterator(str(next((model / "tensorboard").iterdir()))))
    assert (events[-1].step, events[-1].summary.value[1].tag) == (20, "coherence")
    layers = keras.saving.load_model(model / "embedder.keras", safe_mode=True).layers
    assert all(type(layer).__module__.startswith("keras.") for layer in layers)


def test_the_paper_preset_trains_on_every_frame_and_exports_its_softmax(trained, files, run, tmp_path):
    shutil.copytree(trained("paper"), tmp_path / "m")
    assert (tck.info(tmp_path / "m")["frames"], tck.info(tmp_path / "m")["labelled_frames"]) == (144, 0)
    assert "softmax" in run.fails("add", tmp_path / "m", files / "new")
    run("remove", tmp_path / "m", "plain")
    assert "gives the model's answers" in run("export", tmp_path / "m").stdout


def test_labelled_clips_moments_frame_folders_and_datasets_all_train(tmp_path):
    film(tmp_path / "one.mp4", [1])
    film(tmp_path / "two.mp4", [2, 3])
    photograph(tmp_path / "frames", 4, range(0, 200, 10))
    (tmp_path / "t.csv").write_text("path,label,time\none.mp4,a,\ntwo.mp4,b,1\ntwo.mp4,c,0:04.5\n")
    dataset = tf.data.Dataset.from_tensors(np.stack([Block(5).view(angle) for angle in range(0, 100, 10)]))
    config = tck.Config.load(steps=60, size=32, network={"kind": "convnet", "width": 12})
    facts = tck.train(tmp_path / "t.csv", video=[tmp_path / "frames", dataset], output=tmp_path / "m", config=config)
    assert (facts["classes"], facts["photos"], facts["frames"]) == (["a", "b", "c"], 2, 36 + 72 + 20 + 10)
    assert [r["label"] for r in tck.predict(tmp_path / "m", [Block(n).view(180) for n in (1, 2, 3)])] == ["a", "b", "c"]
    assert tck.evaluate(tmp_path / "m", tmp_path / "t.csv")["count"] == 38


def test_a_killed_run_leaves_the_old_model_and_resumes_to_the_same_result(
    small, files, run, own_model, snapshot, tmp_path
):
    train = (*small, "--steps", 120)
    before = snapshot(own_model)
    checkpoint = tmp_path / "model.checkpoint.npz"
    process = run.process(*train, "-o", own_model, "--force", before=HEED_CTRL_C)
    while not checkpoint.exists():
        assert process.poll() is None
        time.sleep(0.02)
    time.sleep(0.1)  # the checkpoint's lock is being finalised just now, and Python drops a Ctrl-C inside __del__
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate()[1]
    assert (process.returncode, snapshot(own_model)) == (130, before)

    assert "other data or settings" in run.fails(*train, "--seed", 1, "-o", own_model, "--force", "--resume")
    recoloured = [255 - frame.pixels() for frame in Reader(files / "video.mp4")]
    with writing_video(tmp_path / "other.mp4") as writer:
        for frame in recoloured:
            writer.write(frame)
    other = [tmp_path / "other.mp4" if word == files / "video.mp4" else word for word in train]
    assert "other data or settings" in run.fails(*other, "-o", own_model, "--force", "--resume")
    assert "Resuming from step" in run(*train, "-o", own_model, "--force", "--resume").stderr
    run(*train, "-o", tmp_path / "unbroken")
    assert np.array_equal(tck.embed(own_model, files / "test"), tck.embed(tmp_path / "unbroken", files / "test"))
    assert not checkpoint.exists()


def test_two_workers_train_one_model(small, files, run, tmp_path):
    train = (*small, "--steps", 60)
    workers = [run.process(*train, "-o", tmp_path / f"m{at}", env=env) for at, env in enumerate(cluster_settings(2))]
    try:
        errors = [worker.communicate(timeout=300)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], errors
    assert [path.name for path in tmp_path.iterdir()] == ["m0"]
    assert tck.evaluate(tmp_path / "m0", files / "test")["accuracy"] > 0.9


def test_a_full_disk_is_one_line_and_leaves_the_cache_usable(small, files, run, tmp_path, monkeypatch):
    monkeypatch.setenv("TCK_CACHE", str(tmp_path / "cache"))
    # Python would leave cut-off .pyc files, which break later tests.
    limit = "import resource, sys; sys.dont_write_bytecode = True\n"
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    process = run.process(*small, "-o", tmp_path / "m", before=limit)
    (line,) = process.communicate()[1].splitlines()
    assert "cannot write" in line
    assert (process.returncode, list((tmp_path / "cache").iterdir())) == (1, [])
    assert run.json("inspect", files / "video.mp4")[0]["kept"] == 144


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone"], "gone: no such file"),
        (["photos/plain"], "has no classes"),
        (["single"], "cannot find flaws from good examples alone"),
        (["hollow"], "empty: this class has no photos"),
        (["spoilt"], "x.jpg: is not a readable image"),
        (["photos", "--video", "text.mp4"], "text.mp4: is not a readable video"),
        (["photos", "--video", "still.mp4"], "still.mp4: has only one frame"),
        (["photos", "--video", "http://127.0.0.1:1/a.mp4"], "only local files"),
        (["photos", "--config", "c.toml"], "unknown config key 'stpes'"),
        (["photos", "--features", "surf"], "'phog', 'sift' or 'centrist'"),
        (["photos", "--steps", "many"], "not a valid integer"),
        (["photos", "--preset", "scale-paper"], "neighbours is 16"),
        (["photos", "-o", "single", "--force"], "never replaced"),
        (["photos", "-o", "model"], "--force"),
        ([], "nothing to train on"),
    ],
)
def test_bad_input_is_one_line_before_any_training(files, run, own_model, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tck.model.learn.start_tensorflow", None)
    monkeypatch.setattr("tck.embedders.weights.imagenet_weights", dict)
    for name in ("photos", "hollow", "spoilt"):
        shutil.copytree(files / "photos", name)
    shutil.copytree("photos/plain", "single/plain")
    (tmp_path / "hollow/empty").mkdir()
    for name in ("spoilt/plain/x.jpg", "text.mp4", "c.toml"):
        (tmp_path / name).write_text("stpes = 1")
    film(tmp_path / "still.mp4", [1], range(1))
    assert message in run.fails("train", "-o", "out", *arguments)
    assert not (tmp_path / "out").exists()
