"""Independent components, and which of them are the eyes and the heart."""

import hashlib
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from picard import picard
from scipy import stats

from heartlock.analysis.eeg.cardiac_field import Cycles, has_qrs
from heartlock.arrays import Bools, Floats, Singles

FEWEST_COMPONENTS = 4
_SAMPLES_PER_WEIGHT = 10
_MOST_ITERATIONS = 100
_EOG_CORRELATION = 0.7
_BLINK_UV, _BLINK_SKEW = 40.0, 1.5
_GLANCE_UV, _GLANCE_KURTOSIS = 15.0, 2.0
_SLOW_HZ, _SLOW_SHARE = 6.0, 0.6
BEAT_SHARE = 0.5


@dataclass(frozen=True)
class Decomposition:
    """Components of unit variance, the largest first."""

    unmixing: Floats
    """Components by channels."""
    mixing: Floats
    """Channels by components, in microvolts."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the components' numbers may have come to mean something else."""
        shapes = np.round(self.mixing / np.abs(self.mixing).max(axis=0), 1) + 0.0
        return hashlib.sha256(np.ascontiguousarray(shapes).tobytes()).hexdigest()[:8]


def decompose(samples: Singles, most: int, seed: int) -> Decomposition | None:
    """Fit ICA to channels by samples. None if there are too few of either."""
    data = samples.astype(float)
    variances, axes = np.linalg.eigh(data @ data.T / data.shape[1])
    rank = int((variances > 1e-7 * variances[-1]).sum())
    count = min(most, rank, int(np.sqrt(data.shape[1] / _SAMPLES_PER_WEIGHT)))
    if count < FEWEST_COMPONENTS:
        return None
    axes, sizes = axes[:, ::-1][:, :count], np.sqrt(variances[::-1][:count])
    with warnings.catch_warnings():
        # Artefacts separate within a few steps. Nearly Gaussian background may never settle.
        warnings.filterwarnings("ignore", "Picard did not converge")
        _, rotation, _ = picard(
            (axes / sizes).T @ data,
            ortho=True,
            extended=True,
            whiten=False,
            centering=False,
            max_iter=_MOST_ITERATIONS,
            tol=1e-3,
            random_state=seed % 2**32,
        )
    mixing = (axes * sizes) @ rotation.T
    centred = mixing - mixing.mean(axis=0)
    order = np.argsort(-np.linalg.norm(centred, axis=0))
    signs = np.sign(centred[np.abs(centred).argmax(axis=0), np.arange(count)])
    unmixing = rotation @ (axes / sizes).T
    return Decomposition((unmixing * signs[:, None])[order], (mixing * signs)[:, order])


def label_components(
    decomposition: Decomposition,
    windows: Singles,
    eog: Singles,
    sfreq: float,
    positions: Floats | None,
    heart: tuple[Cycles, Floats] | None,
) -> pd.DataFrame:
    """A row of evidence for each component, and its ``label``: blink, gaze, heart or empty.

    Parameters
    ----------
    windows, eog
        Channels by windows by samples, at ``sfreq``.
    positions
        Of the leading channels, which are those on the scalp.
    heart
        The beats, and each channel's mean beat.
    """
    sources = np.tensordot(decomposition.unmixing, windows, 1)
    flat = sources.reshape(len(sources), -1)
    maps = decomposition.mixing - decomposition.mixing.mean(axis=0)
    power = (np.abs(np.fft.rfft(sources)) ** 2).sum(axis=1)
    slow = power[:, np.fft.rfftfreq(sources.shape[2], 1 / sfreq) < _SLOW_HZ].sum(1) / power.sum(1)
    peak_uv = np.percentile(np.abs(flat), 99.8, axis=1) * np.abs(maps).max(axis=0)
    skew, kurtosis = stats.skew(flat, axis=1), stats.kurtosis(flat, axis=1)

    eog_r = np.zeros(len(flat))
    for channel in eog.reshape(len(eog), flat.shape[1]):
        if channel.any():
            r = flat @ channel / np.linalg.norm(flat, axis=1) / np.linalg.norm(channel)
            eog_r = np.maximum(eog_r, np.abs(r))
    if positions is None:
        # With no map to go by, a blink must at least be on more than one electrode.
        second, first = np.sort(np.abs(maps), axis=0)[-2:]
        frontal, sideways = second > 0.3 * first, np.zeros(len(flat), bool)
        near = np.ones(len(flat), bool)
    else:
        frontal, sideways, near = _around_eyes(maps[: len(positions)], positions)
    blink = frontal & (skew > _BLINK_SKEW) & (peak_uv > _BLINK_UV)
    gaze = sideways & (kurtosis > _GLANCE_KURTOSIS) & (peak_uv > _GLANCE_UV)
    # An EOG electrode also sees the EEG at its reference, so correlation alone is not enough.
    ocular = near & (eog_r > _EOG_CORRELATION)

    beat_share, cardiac = np.zeros(len(flat)), np.zeros(len(flat), bool)
    if heart is not None:
        cycles, beat = heart[0], decomposition.unmixing @ heart[1]
        beat_share = beat.var(axis=1)
        cardiac = (beat_share > BEAT_SHARE) & has_qrs(beat, cycles.times)
    is_slow = slow > _SLOW_SHARE
    labels = np.select(
        [cardiac, is_slow & (blink | ocular & (skew > _BLINK_SKEW)), is_slow & (gaze | ocular)],
        ["heart", "blink", "gaze"],
        "",
    )
    return pd.DataFrame(
        {
            "component": np.arange(len(flat)),
            "label": labels,
            "variance_percent": 100 * (maps**2).sum(axis=0) / (maps**2).sum(),
            "peak_uv": peak_uv,
            "skew": skew,
            "slow_share": slow,
            "eog_r": eog_r if len(eog) else np.nan,
            "beat_share": beat_share if heart else np.nan,
        }
    )


def _around_eyes(maps: Floats, positions: Floats) -> tuple[Bools, Bools, Bools]:
    """Whether each map peaks on the forehead, is opposite at the temples, and peaks at either."""
    right, forward, up = (positions / np.linalg.norm(positions, axis=1, keepdims=True)).T
    high, low = maps.argmax(axis=0), maps.argmin(axis=0)
    forehead = forward >= min(0.75, forward.max() - 0.05)
    temple = (forward > 0.25) & (up < 0.5) & (np.abs(right) > 0.25)
    balanced = -maps.min(axis=0) > 0.4 * maps.max(axis=0)
    sideways = temple[high] & temple[low] & (right[high] * right[low] < 0) & balanced
    return forehead[high] & (forward.max() > 0.5), sideways, forehead[high] | temple[high]
