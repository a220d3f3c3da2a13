"""What every function here asks of an ECG."""

import numpy as np
from numpy.typing import ArrayLike

from heartlock.arrays import Floats
from heartlock.errors import HeartlockError

LOWEST_SFREQ, HIGHEST_SFREQ = 100, 20_000
LARGEST = 1e12
"""Beyond this a sample counts as missing, so that squares fit in single precision."""


def checked_sfreq(sfreq: float) -> float:
    """The sampling rate, if beats can be found at it."""
    if not LOWEST_SFREQ <= sfreq <= HIGHEST_SFREQ:
        raise HeartlockError(
            f"The ECG's sampling rate is {sfreq} Hz, but must be from {LOWEST_SFREQ} to "
            f"{HIGHEST_SFREQ} Hz. Give it in samples a second."
        )
    return float(sfreq)


def one_lead(ecg: ArrayLike) -> Floats:
    """The samples as a vector. One row or one column, as MNE and LSL give them, will do."""
    try:
        samples = np.asarray(ecg, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise HeartlockError(f"The ECG must be an array of numbers: {error}") from None
    if samples.ndim > 1 and samples.size not in (0, max(samples.shape)):
        raise HeartlockError(
            f"The ECG must be one lead, but has shape {samples.shape}. "
            "Pick one channel, or subtract one from another."
        )
    return samples.ravel()
