import json
from pathlib import Path

import cv2
import keras
import numpy as np
import onnx
import onnxruntime
import pytest
from packaging.version import Version
from PIL import Image

import tck
from tck.base.devices import open_session, session_runner
from tck.deploy import int8
from tck.deploy.saved_model import load_saved_model
from tck.embedders.convert import embedder_to_onnx
from tck.media.images import fit, framed, read_image
from tck.media.paths import media_under
from tck.model.recogniser import Recogniser


@pytest.fixture(scope="module")
def images(files):
    rng = np.random.default_rng(0)
    found = [*media_under(files / "test"), *media_under(files / "new")]
    return [np.asarray(Image.open(path).resize(tuple(rng.integers(60, 140, 2)))) for path in found]


def test_the_file_keeps_the_contract_and_agrees_with_predict(model, run, images, tmp_path):
    run("export", model, "--onnx", "-o", tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx", providers=["CPUExecutionProvider"])
    assert [(i.name, i.type, i.shape) for i in session.get_inputs()] == [
        ("image", "tensor(uint8)", ["batch", "height", "width", 3])
    ]
    assert [o.name for o in session.get_outputs()] == ["embedding", "scores", "confidence", "label"]
    classes = [*json.loads(session.get_modelmeta().custom_metadata_map["classes"]), None]
    expected = tck.predict(model, images)
    for image, record in zip(images, expected, strict=True):
        _, scores, confidence, label = session.run(None, {"image": np.stack([image, image])})
        assert (scores.shape, label.dtype, classes[label[1]]) == ((2, 4), np.int64, record["label"])
        assert confidence[1] == pytest.approx(record["confidence"], abs=1e-3)
    assert {record["label"] for record in expected} == set(classes)


@pytest.mark.parametrize("framing", ["whole", "middle"])
def test_the_graph_resizes_any_shape_as_training_does(framing):
    pixels = keras.Input((32, 32, 3))
    graph = embedder_to_onnx(keras.Model(pixels, keras.layers.Flatten()(pixels)), framing)
    run = session_runner(open_session(graph.SerializeToString()))
    rng = np.random.default_rng(0)

    def difference(image, clean):
        return np.abs(run(image[None])["embedding"].reshape(32, 32, 3) - fit(framed(clean, framing), 32))

    for shape in [
        (1, 1),
        (1, 500),
        (500, 2),
        (480, 575),
        (32, 32),
        (32, 17),
        (16, 16),
        (33, 32),
        *rng.integers(1, 200, (40, 2)),
    ]:
        image = rng.integers(0, 256, (*shape, 3), np.uint8)
        assert difference(image, image).max() <= 2, shape
    for shape in [(1080, 1920), (1920, 1080), (720, 1280), (576, 576), (1, 2000)]:
        image = rng.integers(0, 256, (*shape, 3), np.uint8)
        assert difference(image, image).max() <= 2, shape


@pytest.mark.parametrize("released", [False, True])
def test_a_pattern_too_fine_for_the_network_is_seen_as_its_mean_colour(trained, released, tmp_path):
    # A convnet, since the default network stretches contrast, and with it the faint ripple that any shrinking leaves.
    model = Path(__file__).parents[1] / "released/format-3/naming" if released else trained("convnet")
    file = session_runner(open_session(Path(tck.export(model, tmp_path / "m.onnx")["path"])))
    saved = load_saved_model(tck.export(model, tmp_path / "saved", format="saved-model")["path"])
    for period in (3, 5, 7):
        frame = np.full((1, 210 * period, 210 * period, 3), 210, np.uint8)
        frame[:, period // 2 :: period] = 0
        expected = tck.embed(model, np.full((96, 96, 3), 210 - 210 // period, np.uint8))
        for embedding in (tck.embed(model, frame[0]), file(frame)["embedding"], saved(frame)["embedding"]):
            assert np.allclose(embedding, expected, atol=0.03)


def test_a_large_matrix_ends_up_inside_the_graph():
    features = keras.Input((700,))
    values = np.random.default_rng(0).normal(size=(2, 700)).astype(np.float32)
    network = keras.Model(features, keras.layers.Dense(600)(keras.layers.Dense(1800)(features)))
    session = open_session(embedder_to_onnx(network).SerializeToString())
    assert [entry.name for entry in session.get_inputs()] == ["features"]
    assert np.allclose(session_runner(session)(values)["embedding"], network(values), atol=1e-4)


def test_exact_gelu_converts():
    features = keras.Input((5,))
    values = np.linspace(-2, 2, 5, dtype=np.float32)[None]
    network = keras.Model(features, keras.layers.Activation("gelu")(features))
    run = session_runner(open_session(embedder_to_onnx(network).SerializeToString()))
    assert np.allclose(run(values)["embedding"], network(values), atol=1e-5)


@pytest.mark.parametrize("format", ["onnx", "saved-model"])
def test_a_crop_is_stored_in_the_graph(model, files, tmp_path, format):
    photo = read_image(files / "test/plain/5.png")
    frame = np.pad(photo, ((20, 90), (130, 10), (0, 0)), mode="wrap")
    path = tck.export(model, tmp_path / "out", format=format, crop=(130, 20, 96, 96))["path"]
    run = session_runner(open_session(tmp_path / "out")) if format == "onnx" else load_saved_model(path)
    for too_small in (frame[:115], frame[:, :225], frame[:9]):
        with pytest.raises(Exception, match="the_crop_must_fit_the_frame"):
            run(too_small[None])
    outputs = run(frame[None])
    assert np.allclose(outputs["embedding"], tck.embed(model, photo), atol=0.02)
    assert tck.info(model)["classes"][outputs["label"][0]] == "plain"
    assert tck.predict(model, frame, crop="130,20,96,96") == tck.predict(model, photo)


@pytest.mark.parametrize("tensor", ["vote", "Conv"])
def test_a_graph_that_disagrees_is_not_written(model, tmp_path, monkeypatch, tensor):
    honest = Recogniser.graph

    def spoil(*arguments):
        graph = honest(*arguments)
        nodes = [node for node in graph.graph.node if node.name.startswith(tensor) or node.op_type == tensor]
        name = nodes[0].input[-1] if tensor == "vote" else nodes[-1].input[1]
        weights = next(weights for weights in graph.graph.initializer if weights.name == name)
        weights.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(weights), name))
        return graph

    monkeypatch.setattr(Recogniser, "graph", spoil)
    with pytest.raises(tck.TckError, match="differs from the model"):
        tck.export(model, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("bearable", "in_integers"), [(np.inf, True), (0, False)])
def test_in_8_bits_the_file_is_small_and_gives_the_same_labels(
    trained, files, tmp_path, monkeypatch, bearable, in_integers
):
    monkeypatch.setattr(int8, "MOST_DRIFT", bearable)
    whole, small = (tck.export(trained("pretrained"), tmp_path / f"{on}.onnx", int8=on)["path"] for on in (False, True))
    assert any(node.op_type == "QuantizeLinear" for node in onnx.load(small).graph.node) == in_integers
    assert Path(small).stat().st_size < 0.4 * Path(whole).stat().st_size
    batch = np.stack([*map(read_image, media_under(files / "test"))])
    exact, rounded = (
        session_runner(open_session(Path(file)))(batch)["scores"].argmax(axis=1) for file in (whole, small)
    )
    assert (exact == rounded).mean() > 0.95


@pytest.mark.skipif(Version(cv2.__version__) < Version("4.14"), reason="needs the operators of OpenCV 4.14")
@pytest.mark.parametrize(("kind", "crop"), [("convnet", "10,20,100,90"), ("pretrained", None)])
def test_a_file_of_one_input_size_runs_in_opencv(trained, run, files, tmp_path, kind, crop):
    frame = np.asarray(Image.open(files / "test/plain/5.png").resize((160, 120)))
    network = cv2.dnn.readNetFromONNX(
        tck.export(trained(kind), tmp_path / "m.onnx", input_size="160x120", crop=crop)["path"]
    )
    network.setInput(frame[None])
    embedding, confidence = network.forward(["embedding", "confidence"])
    assert np.allclose(embedding, tck.embed(trained(kind), frame, crop=crop), atol=0.03)
    assert confidence.item() == pytest.approx(tck.predict(trained(kind), frame, crop=crop)[0]["confidence"], abs=0.05)
    assert "is not WxH" in run.fails("export", trained(kind), "--input-size", "160")
