"""Measuring a lag: how long after known moments a channel steps."""

from dataclasses import dataclass

import numpy as np

from heartlock.arrays import Floats

WINDOW_S = (-0.05, 0.2)
BASELINE_S = 0.02
# The slowest screen takes this long to reach half its light.
RISE_S = 0.02
FEWEST = 5
# Steps that scatter more than this are not answers to the moments.
MOST_SCATTER_S = 0.004


@dataclass(frozen=True)
class Edges:
    lag_s: float
    scatter_s: float
    count: int


def find_edges(channel: Floats, positions: Floats, sfreq: float) -> Edges | None:
    """The lag to the half-way point of a step in either direction; None if there are no steps.

    ``positions`` are the moments, as fractional samples of ``channel``.
    """
    offsets = np.arange(round(WINDOW_S[0] * sfreq), round(WINDOW_S[1] * sfreq))
    positions = positions[(positions > -offsets[0]) & (positions < len(channel) - offsets[-1] - 1)]
    samples = positions.astype(int)[:, None] + offsets
    epochs = channel[samples]
    whole = np.isfinite(epochs).all(axis=1)
    epochs, samples, positions = epochs[whole], samples[whole], positions[whole]
    if len(epochs) < FEWEST:
        return None
    baseline = epochs[:, : max(2, round(BASELINE_S * sfreq))]
    change = np.abs(epochs - np.median(baseline, axis=1, keepdims=True))
    # Some trigger channels miss most pulses, so the size is taken from the largest few.
    half = np.sort(change.max(axis=1))[-FEWEST] / 2
    after = np.argmax(change > half, axis=1)
    rows = np.flatnonzero(after > 0)
    if half == 0 or len(rows) < FEWEST:
        return None
    # A sample counter, hum and noise all reach half their range too, but not from rest.
    resting = np.maximum(baseline.shape[1], after[rows] - round(RISE_S * sfreq))
    unrest = np.where(np.arange(len(offsets)) < resting[:, None], change[rows], 0).max(axis=1)
    if np.median(unrest) > half / 2:
        return None
    low, high = change[rows, after[rows] - 1], change[rows, after[rows]]
    crossings = samples[rows, after[rows]] - (high - half) / (high - low)
    lags = (crossings - positions[rows]) / sfreq
    near = np.abs(lags - np.median(lags)) < 2 * max(MOST_SCATTER_S, 1 / sfreq)
    if near.mean() < 0.8 or near.sum() < FEWEST:
        return None
    return Edges(float(np.median(lags)), float(lags[near].std()), int(near.sum()))
