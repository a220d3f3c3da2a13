"""Cutting an ECG into cycles around its R-peaks."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from heartlock.arrays import Floats
from heartlock.online.cardiac.lead import LARGEST


def cut_cycles(
    ecg: Floats, sfreq: float, beats: Floats, times: Floats, smoothing_s: float
) -> Floats:
    """A row per beat: the smoothed ECG at ``times`` from its R-peak, NaN where there is none."""
    # Averaging down to about 1000 Hz first keeps the cost the same at any rate.
    factor = max(1, int(sfreq // 1000))
    with np.errstate(invalid="ignore"):
        thinned = ecg[: len(ecg) // factor * factor].reshape(-1, factor).mean(axis=1)
    if not len(thinned):
        return np.full((len(beats), len(times)), np.nan)
    thinned[np.abs(thinned) > LARGEST] = np.nan
    smooth = gaussian_filter1d(thinned, smoothing_s * sfreq / factor)
    positions = (beats[:, None] + times * sfreq - (factor - 1) / 2) / factor
    return np.asarray(np.interp(positions, np.arange(len(smooth)), smooth, np.nan, np.nan))
