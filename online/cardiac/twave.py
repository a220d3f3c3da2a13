"""The end of the T wave, which closes systole by its second definition.

Each beat's slope is averaged with that of neighbours of the same shape. A small network then scores
every moment after the R-peak as the end, from that slope, the beat's own, and the heart rate. The
answer is the median of that distribution, and is withheld where the distribution is wide.
benchmarks/heartbeats_training.py makes the weights, and must be run again if a feature changes.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from heartlock.arrays import Floats, Singles
from heartlock.errors import HeartlockError
from heartlock.online.cardiac.cycles import cut_cycles
from heartlock.online.cardiac.lead import checked_sfreq, one_lead
from heartlock.online.cardiac.weights import layers_of, stored_weights

STEP_S = 0.008
BEFORE, AFTER = 28, 18
"""The steps that the network sees around a moment."""
OWN = 12
"""And those, either side, that it sees of the beat's own slope."""
TIMES: Floats = np.arange(-12.0, 78 + AFTER) * STEP_S
ENDS = TIMES[BEFORE:-AFTER]
"""The moments after the R-peak at which a T wave may end: 0.13 to 0.62 s."""
CONTEXT = 8
WIDTHS = (BEFORE + AFTER + 2 * OWN + CONTEXT, 48, 16, 1)
NEIGHBOURS = 6
SAME_SHAPE = 0.7
WIDEST_S = 0.05
"""An estimate with a larger standard deviation is withheld."""

_EITHER_SIGN = np.ones((2, 1, WIDTHS[0]), np.float32)
_EITHER_SIGN[1, :, :-CONTEXT] = -1
_QRS = TIMES < 0.1
_T_WAVE = (TIMES > 0.12) & (TIMES < 0.48)


def t_wave_ends(ecg: ArrayLike, sfreq: float, beats: ArrayLike) -> Floats:
    """Find where each beat's T wave ends, whether it is upright or inverted.

    Parameters
    ----------
    ecg : array, shape (n_samples,)
        One lead, in any unit and of either sign. NaN marks lost samples.
    sfreq : float
        Samples a second.
    beats : array, shape (n_beats,)
        The sample of each R-peak, in rising order, as from ``detect_beats``.

    Returns
    -------
    array of float, shape (n_beats,)
        The sample at which each T wave ends, and NaN where that is unsure.
    """
    ecg, sfreq = one_lead(ecg), checked_sfreq(sfreq)
    peaks = np.asarray(beats, dtype=float).ravel()
    if not (np.all((peaks >= 0) & (peaks < len(ecg))) and np.all(np.diff(peaks) > 0.05 * sfreq)):
        raise HeartlockError("The beats must be samples of this ECG, rising, not seconds.")
    layers, ends = layers_of(stored_weights("t_wave"), WIDTHS), np.full(len(peaks), np.nan)
    for beat, features, seen_s in describe_moments(ecg, sfreq, peaks):
        # The scores of the lead as it is and inverted are averaged.
        features = features * _EITHER_SIGN
        for weights, bias in layers:
            scores = features @ weights + bias
            features = np.maximum(scores, 0)
        chances = np.exp((scores - scores.max()).mean(axis=0)[:, 0])
        chances /= chances.sum()
        end = np.interp(0.5, np.cumsum(chances), ENDS + STEP_S / 2)
        if end < seen_s and chances @ (ENDS - chances @ ENDS) ** 2 < WIDEST_S**2:
            ends[beat] = end
    return np.asarray(np.round(peaks + ends * sfreq))


def describe_moments(
    ecg: Floats, sfreq: float, peaks: Floats
) -> Iterator[tuple[int, Singles, float]]:
    """Each measurable beat's index, its features at ``ENDS``, and how long it is seen for."""
    slopes = np.asarray(np.gradient(cut_cycles(ecg, sfreq, peaks, TIMES, 0.6 * STEP_S), axis=1))
    intervals = np.diff(peaks) / sfreq
    slopes[:-1][intervals[:, None] - 0.06 < TIMES] = np.nan
    for beat, own in enumerate(slopes):
        near = slice(max(0, beat - NEIGHBOURS), beat + NEIGHBOURS + 1)
        qrs = slopes[near, _QRS]
        sizes = (qrs**2).sum(axis=1) + own[_QRS] @ own[_QRS]
        alike = slopes[near][2 * qrs @ own[_QRS] > SAME_SHAPE * sizes]
        counts = np.isfinite(alike).sum(axis=0)
        slope = np.nansum(alike, axis=0) / np.maximum(counts, 1)
        if slope[_T_WAVE].any():
            rr_s = min(float(np.median(intervals[near])), 1.6) if len(intervals) else 0.85
            seen_s = TIMES[np.isnan(own)].min(initial=np.inf)
            yield beat, _features(slope, np.where(np.isnan(own), slope, own), rr_s, counts), seen_s


def _features(slope: Floats, own: Floats, rr_s: float, counts: Floats) -> Singles:
    size, steepest = np.sqrt(np.mean(slope[_T_WAVE] ** 2)), np.abs(slope[_QRS]).max()
    around = sliding_window_view(np.arcsinh(slope / size), BEFORE + AFTER)[:-1]
    mine = sliding_window_view(np.arcsinh(own / size), 2 * OWN)[BEFORE - OWN :]
    context = np.broadcast_arrays(
        8 * (ENDS - 0.36),
        8 * (ENDS / np.sqrt(rr_s) - 0.39),
        3 * np.minimum(rr_s - ENDS, 0.5) - 1,
        3 * (rr_s - 0.85),
        np.log(size / steepest) + 2.5,
        np.abs(slope[_QRS]).sum() / steepest / 3 - 2,
        20 * np.average(TIMES[_QRS], weights=np.abs(slope[_QRS])),
        1 / np.sqrt(np.maximum(counts[BEFORE:-AFTER], 0.25)),
    )
    return np.column_stack([around, mine[: len(ENDS)], *context]).astype(np.float32)
