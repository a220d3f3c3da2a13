"""Finding R-peaks in a whole recording."""

import numpy as np
from numpy.typing import ArrayLike

from heartlock.arrays import Ints
from heartlock.online.cardiac.detector import BeatDetector


def detect_beats(ecg: ArrayLike, sfreq: float) -> Ints:
    """The sample of each R-peak."""
    ecg = np.asarray(ecg, dtype=float)
    lead_in = ecg[: int(3 * sfreq)][::-1]
    beats = BeatDetector(sfreq).push(np.concatenate([lead_in, ecg]))
    samples = np.array([beat.sample for beat in beats], dtype=np.int64) - len(lead_in)
    return samples[samples >= 0]
