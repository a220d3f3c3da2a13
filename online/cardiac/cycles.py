"""Cutting an ECG into cycles around its R-peaks."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from heartlock.arrays import Floats
from heartlock.online.cardiac.lead import LARGEST, Samples


def cut_cycles(
    ecg: Samples, sfreq: float, beats: Floats, times: Floats, smoothing_s: float
) -> Floats:
    """A row per beat: the smoothed ECG at ``times`` from its R-peak, NaN where there is none."""
    # Averaging down to about 1000 Hz first keeps the cost the same at any rate.
    factor = max(1, int(sfreq // 1000))
    positions = (beats[:, None] + times * sfreq - (factor - 1) / 2) / factor
    sigma = smoothing_s * sfreq / factor
    # Only the span of these beats is read, with the margin that the smoothing reaches.
    first = max(0, int(positions.min(initial=len(ecg)) - 4 * sigma) - 2)
    last = min(len(ecg) // factor, int(positions.max(initial=0) + 4 * sigma) + 3)
    if last <= first:
        return np.full(positions.shape, np.nan)
    thinned = ecg[first * factor : last * factor].astype(float)
    if factor > 1:
        with np.errstate(invalid="ignore"):
            thinned = thinned.reshape(-1, factor).mean(axis=1)
    thinned[np.abs(thinned) > LARGEST] = np.nan
    smooth = gaussian_filter1d(thinned, sigma)
    return np.asarray(np.interp(positions, np.arange(first, last, 1.0), smooth, np.nan, np.nan))
