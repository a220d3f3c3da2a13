"""Least squares of lateness: a level for each segment, and one drift that all share."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from heartlock.arrays import Floats
from heartlock.online.clock.breaks import jitter_of, lateness
from heartlock.online.clock.ticks import Ticks
from heartlock.online.clock.timers import LEAST_DOUBT_S

# A crystal's rate follows the temperature, so the fit bends this often.
KNOT_S = 600.0
# Before a recording shows its own rate, it is taken to be within this of the nominal one.
RATE_SD = 1e-4
# An uncertainty is a limit, and holds this many standard errors.
STANDARD_ERRORS = 4
# More ticks than this are fitted as the means of neighbours, which gives the same line.
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Line:
    levels: Floats
    uncertainties_s: list[float]
    """Of each segment, at its worse end."""
    knots: Floats
    drift: Floats
    """What is added to the level at each of those samples."""


def regress(pieces: list[Ticks], spans: list[tuple[int, int]], sfreq: float) -> Line:
    """``pieces`` has each segment's prompt ticks, and ``spans`` its first sample and its stop."""
    first, stop = spans[0][0], spans[-1][1]
    knots = np.linspace(first, stop, 2 + int((stop - first) / sfreq / KNOT_S))

    def ramps(index: Floats) -> Floats:
        return np.asarray(np.clip(index[:, None], knots[:-1], knots[1:]) - knots[:-1]) / sfreq

    lates = [lateness(piece, sfreq) for piece in pieces]
    together = 1 + sum(map(len, pieces)) // MOST_ROWS
    rows, x_means = [], []
    for piece, late in zip(pieces, lates, strict=True):
        cuts = np.arange(0, len(piece), together)
        counts = np.diff(cuts, append=len(piece))
        index, y = (np.add.reduceat(v, cuts) / counts for v in (piece["index"], late - late.mean()))
        x = ramps(index)
        x_means.append(counts @ x / len(piece))
        rows.append(np.column_stack([y, x - x_means[-1]]) * np.sqrt(counts)[:, None])
    y, x = np.split(np.concatenate(rows), [1], axis=1)
    variance = max(jitter_of(np.concatenate(lates)), 1e-6) ** 2
    covariance = np.linalg.inv(x.T @ x / variance + np.eye(x.shape[1]) / RATE_SD**2)
    slopes = covariance @ x.T @ y[:, 0] / variance
    levels = np.array([late.mean() for late in lates]) - np.array(x_means) @ slopes
    drift = ramps(knots) @ slopes

    for piece, late, level in zip(pieces, lates, levels, strict=True):
        late[:] -= level + np.interp(piece["index"], knots, drift)
    variance = max(variance, sum(float(left @ left) for left in lates) / sum(map(len, lates)))
    uncertainties = []
    for span, mean, left in zip(spans, x_means, lates, strict=True):
        ends = ramps(np.array(span)) - mean
        standard = np.sqrt(variance / len(left) + (ends @ covariance * ends).sum(1).max())
        # What the fit does not follow, such as low teeth, does not average out as jitter does.
        width = max(1, round(len(left) * min(1, KNOT_S * sfreq / (span[1] - span[0])) / 8))
        astray = np.abs(uniform_filter1d(left, width)).max() - 3 * np.sqrt(variance / width)
        # Jitter can hide the teeth of a millisecond timer. Stamps from hardware have neither.
        unseen = min(LEAST_DOUBT_S, 100 * np.sqrt(variance))
        uncertainties.append(float(STANDARD_ERRORS * standard + 2 * max(0, astray) + unseen))
    return Line(levels, uncertainties, knots, drift)
