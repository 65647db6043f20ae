"""What every kind of embedder owes to the rest of tck."""

import numpy as np
import pytest

import tck
from tck.base.devices import open_session, session_runner
from tck.model.model import load_model
from tck.rendered.turntable import Block

VIEWS = [Block(1).view(0), Block(2).view(40, 50), Block(3).view(80)[20:70], Block(4).view(0)[:1, :1]]


def test_it_embeds_any_pictures_alone_as_together_and_as_its_graph_does(trained, embedder_kind):
    embedder = load_model(trained(embedder_kind)).embedder("cpu")
    vectors = embedder.embed(VIEWS)
    assert (vectors.dtype, embedder.embed([]).shape) == (np.float32, (0, vectors.shape[1]))
    assert np.isfinite(vectors).all()
    assert np.allclose(embedder.embed([VIEWS[0]] * 70), vectors[0], atol=1e-4)
    run = session_runner(open_session(embedder.graph().SerializeToString()))
    assert np.allclose(
        np.concatenate([run(batch)["embedding"] for batch in embedder.inputs(VIEWS)]), vectors, atol=1e-4
    )
    assert embedder.network().output_shape[-1] == vectors.shape[1]


def test_its_config_leads_back_to_it_and_its_gallery_is_what_it_sees(trained, embedder_kind):
    model = load_model(trained(embedder_kind))
    assert model.manifest["embedder"] == tck.Config.load(**model.config).embedder == embedder_kind
    seen = model.embedder().embed(model.examples.images())
    assert np.linalg.norm(seen - model.gallery.vectors, axis=1).mean() < 0.05 * np.linalg.norm(seen, axis=1).mean()


@pytest.mark.parametrize("format", ["onnx", "saved-model"])
def test_it_has_learned_its_photos_and_exports(trained, embedder_kind, files, tmp_path, format):
    taught = "test" if embedder_kind == "descriptors" else "photos"
    assert tck.evaluate(trained(embedder_kind), files / taught)["accuracy"] == 1
    if (embedder_kind, format) == ("states", "saved-model"):
        with pytest.raises(tck.TckError, match="has no SavedModel"):
            tck.export(trained(embedder_kind), tmp_path / "out", format=format)
    else:
        assert tck.export(trained(embedder_kind), tmp_path / "out", format=format)["difference"] < 1e-3
