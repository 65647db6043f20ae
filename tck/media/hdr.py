"""HDR video as the same scene looks in SDR, by ITU-R BT.2100 and BT.2408.

FFmpeg's own mapping takes seconds to start for each clip, lifts shadows by ten grey levels and clips highlights.
"""

from functools import cache

import cv2
import numpy as np

# Transfers, as FFmpeg numbers them.
PQ = 16
HLG = 18
PQ_WHITE = 203  # paper white, in nits
HLG_WHITE = 0.265  # paper white, as a share of the brightest that a camera records
SDR_GAMMA = 2.4
KNEE = 0.85  # of paper white; what is brighter is eased into the rest of the range
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def _light(transfer: int) -> np.ndarray:
    """For each 16-bit code: the light in paper whites, which is a display's for PQ and the scene's for HLG."""
    code = np.linspace(0, 1, 2**16, dtype=np.float32)
    if transfer == HLG:
        return (
            np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12) / HLG_WHITE
        )
    root = code ** (1 / 78.84375)
    return (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578) * 1e4 / PQ_WHITE


def tone_mapped(rgb48: np.ndarray, transfer: int, wide_gamut: bool) -> np.ndarray:
    light = _light(transfer)[rgb48]
    light = np.maximum(cv2.transform(light, BT2020_TO_BT709) if wide_gamut else light, 0)
    # All three channels by one factor, so that a bright colour keeps its hue.
    peak = np.maximum(np.maximum.reduce(cv2.split(light)), KNEE)[..., None]
    light *= (KNEE + (1 - KNEE) * np.tanh((peak - KNEE) / (1 - KNEE))) / peak
    if transfer == HLG:  # as an SDR camera would have recorded that light
        return cv2.convertScaleAbs(
            np.where(light < 0.018, 4.5 * light, 1.099 * cv2.pow(light, 0.45) - 0.099), alpha=255
        )
    return cv2.convertScaleAbs(cv2.pow(light, 1 / SDR_GAMMA), alpha=255)
