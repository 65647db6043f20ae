import re
from pathlib import Path

import pytest

from tck.config import Config, LayerConfig, Section
from tck.errors import TckError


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
    for name, value in Config():
        keys += [f"{name}.{key}" for key in type(value).model_fields] if isinstance(value, Section) else [name]
    assert [key for key in keys if f"`{key}`" not in docs] == []
