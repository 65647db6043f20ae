import re
from pathlib import Path

import pytest

from tck.config import Config, ConvnetConfig, filled
from tck.config.sections import LayerConfig, Section
from tck.errors import TckError
from tck.model.model import load_model


def test_settings_override_the_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text("seed = 3\nsteps = 5\n[loss]\nmargin = 2\n", encoding="utf-8-sig")
    config = Config.load(tmp_path / "c.toml", preset="paper", steps=9)
    assert (config.seed, config.steps, config.loss.margin, config.loss.kind) == (3, 9, 2, "margin")


def test_the_paper_preset_uses_nothing_that_the_paper_lacks():
    config = Config.load(preset="paper")
    assert not any(vars(config.augment).values())
    assert (config.size, config.footage.every_frame, config.training.alternate) == (72, True, True)
    assert (config.gallery.spread, config.gallery.classifier, config.loss.layer) == (False, "softmax", "logits")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[loss]\nmargn = 1", "unknown config key 'loss.margn'"),
        ("network.width = 8", "network.width is no setting of this network.kind"),
        ("network = {kind = 'convnet', deep = false}", "network.deep is no setting of this network.kind"),
        ("steps = 0", "steps is 0"),
        ("loss.weight = nan", "finite"),
        ("[[cascade.layers]]\npull = 0.8\npush = 0.5", "is 1.3, but must be from 0 to 1"),
        ("steps = ", "TOML"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(TckError, match=f"c.toml: .*{re.escape(message)}"):
        Config.load(tmp_path / "c.toml")


def test_every_key_is_documented():
    docs = "".join(page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md"))
    keys = list(LayerConfig.model_fields)
    for name, value in [*Config(), *ConvnetConfig()]:
        keys += [f"{name}.{key}" for key in type(value).model_fields] if isinstance(value, Section) else [name]
    assert [key for key in keys if f"`{key}`" not in docs] == []


def test_each_network_shows_the_defaults_that_it_trains_with(trained, embedder_kind):
    model = load_model(trained(embedder_kind))
    assert Config.load(**model.settings).model_dump(mode="json") == model.config
    assert Config() == Config.load()


def test_finetuned_is_no_choice_but_a_model_that_stored_it_trains_again_as_the_default():
    settings = {"seed": 3, "network": {"kind": "finetuned", "detail": False}}
    with pytest.raises(TckError, match="Choose from pretrained, convnet, paper"):
        Config.load(**settings)
    assert filled(settings).model_dump() == Config(seed=3).model_dump()
