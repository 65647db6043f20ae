"""Loading a pretrained network as a frozen map from pixels to one feature vector."""

import contextlib
import inspect
import io
import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from tck.base.downloads import HUB_NAME, DownloadError, why_not_downloaded
from tck.errors import TckError, first_line

IMAGENET_MEAN, IMAGENET_STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
CONVERTER_FILES = ("image_converter.json", "preprocessor_config.json")  # of Keras and of Transformers presets


def import_keras_hub() -> Any:
    try:
        import keras_hub
    except (ImportError, AttributeError) as error:  # the second is how a mismatched Keras shows
        raise TckError(
            f"Backbones need keras-hub ({first_line(error)}). In a clone of tck, run: pip install '.[backbones]'"
        ) from error
    return keras_hub


def _preset(name: str) -> str:
    if Path(name).is_dir() or name.startswith("hf://"):
        return name
    if not HUB_NAME.fullmatch(name):
        raise TckError(f"The backbone {name!r} is neither a folder nor a hub name such as facebook/dinov2-small.")
    return f"hf://{name}"


def load_backbone(name: str, size: int) -> keras.Model:
    """Takes RGB from 0 to 255. A transformer gives its class token, a convnet the mean of its last map."""
    preset, keras_hub = _preset(name), import_keras_hub()
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # the hub client's own progress bars and notices
            # Any size is loaded first: a saved preset's weights fit only the shape that it was saved with.
            backbone = keras_hub.models.Backbone.from_preset(preset)
            if backbone.inputs[0].shape[1] not in (None, size):
                if "image_shape" not in inspect.signature(type(backbone).__init__).parameters:
                    raise ValueError(f"it takes only images of size {backbone.inputs[0].shape[1]}")
                backbone = keras_hub.models.Backbone.from_preset(preset, image_shape=(size, size, 3))
            scale, offset = _normalisation(keras_hub, preset)
        image = layers.Input((size, size, 3), name="pixels")
        standard = layers.Rescaling(scale, offset)(image)
        features = backbone(dict.fromkeys(backbone.input, standard) if isinstance(backbone.input, dict) else standard)
        if len(features.shape) == 3:
            features = layers.Flatten()(layers.Cropping1D((0, features.shape[1] - 1))(features))
        elif len(features.shape) == 4:
            features = layers.GlobalAveragePooling2D()(features)
    except Exception as error:  # the hub client, the converters and Keras each raise their own kinds
        if reason := why_not_downloaded(error):
            raise DownloadError(f"The backbone {name!r} cannot be downloaded: {reason}.") from error
        raise TckError(
            f"The backbone {name!r} cannot be fetched or read ({first_line(error)}). "
            "Check the name and the connection, or give a folder that holds it."
        ) from error
    return keras.Model(image, features, name="backbone", trainable=False)


def _normalisation(keras_hub: Any, preset: str) -> tuple[Any, Any]:
    """The preset's own, if it has one; else ImageNet's, which nearly all use."""
    try:
        converter = keras_hub.layers.ImageConverter.from_preset(preset)
    except json.JSONDecodeError:
        raise
    except ValueError:  # keras-hub has no converter for this kind of network
        converter = None
    except FileNotFoundError as error:  # which is also how keras-hub passes on a download that failed
        if why_not_downloaded(error) and not _known_to_have_no_converter(preset):
            raise
        converter = None
    if converter is not None and converter.scale is not None:
        return converter.scale, converter.offset or 0.0
    return (1 / (255 * IMAGENET_STD)).tolist(), (-IMAGENET_MEAN / IMAGENET_STD).tolist()


def _known_to_have_no_converter(preset: str) -> bool:
    """The hub client notes each file that the hub said is not there, so this holds offline too."""
    from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache

    repository = preset.removeprefix("hf://")
    return any(try_to_load_from_cache(repository, file) is _CACHED_NO_EXIST for file in CONVERTER_FILES)
