"""A small ImageNet network's weights, which the default embedder and the finder start from."""

import numpy as np

from tck.base.downloads import DownloadError, Pinned, download_weights

MOBILENET = Pinned(
    repository="timm/mobilenetv4_conv_small.e2400_r224_in1k",
    revision="331fb803779522b685cf942e15f914fb6741c1eb",
    sha256="7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
    megabytes=15,
    licence="Apache-2.0",
)


def imagenet_weights() -> dict[str, np.ndarray]:
    try:
        return download_weights(MOBILENET)
    except DownloadError as error:
        raise DownloadError(
            f"{error} To do without it, put network.kind = 'convnet' in the settings file, "
            "which is far less accurate on real cameras."
        ) from error
