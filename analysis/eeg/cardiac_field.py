"""The heart's electrical field on the scalp, told apart from the brain's response to the heart.

Both follow every beat. The T wave overlaps the heartbeat-evoked potential in time, and the field's
smooth maps overlap it in space, so a regression over the whole cycle, or a projection of those
maps, would take much of that potential too. Everything is therefore learnt from the P wave and the
QRS complex, which come before the brain can respond, and only from the mean over beats, in which
whatever EEG the ECG lead picks up has cancelled.
"""

from dataclasses import dataclass

import numpy as np

from heartlock.arrays import Bools, Floats, Ints, Singles

BEFORE_S, AFTER_S = 0.25, 0.6
FEWEST_BEATS = 20
EARLY_END_S = 0.08
_QRS_S = 0.06
_DIPOLE_AXES = 3
_ABOVE_NOISE = 1.5
# An ECG larger than this many mean beats is a loose lead, and must not be put into the EEG.
_LARGEST_ECG = 2.0


@dataclass(frozen=True)
class Cycles:
    """Where each beat's stretch of the recording starts."""

    times: Floats
    """Of a stretch's samples, from the R-peak."""
    starts: Ints
    sound: Bools
    """Whether the beat is fit to average."""

    def mean(self, data: Singles) -> tuple[Floats, Floats]:
        """The mean beat of each row, and a sample of that mean's noise."""
        sums = np.zeros((2, len(data), len(self.times)))
        for index, start in enumerate(self.starts[self.sound].tolist()):
            sums[index % 2] += data[:, start : start + len(self.times)]
        count = self.sound.sum()
        beat = (sums[0] + sums[1]) / count
        return beat, (sums[0] - sums[1] - beat * (count % 2)) / count


def find_cycles(onsets: Floats, sound: Bools, usable: Bools, sfreq: float) -> Cycles | None:
    """None if there are too few sound beats in usable EEG."""
    lags = np.arange(-round(BEFORE_S * sfreq), round(AFTER_S * sfreq))
    starts = np.round(onsets * sfreq).astype(np.int64) + lags[0]
    inside = (starts >= 0) & (starts + len(lags) <= len(usable))
    starts = starts[inside]
    spoilt = np.concatenate([[0], np.cumsum(~usable)])
    sound = sound[inside] & (spoilt[starts + len(lags)] == spoilt[starts])
    return Cycles(lags / sfreq, starts, sound) if sound.sum() >= FEWEST_BEATS else None


def sharp_part(beat: Floats, times: Floats, centre_s: float = 0.0) -> Floats:
    """The mean beat around ``centre_s``, less the parabola that a slow wave would follow there."""
    half = max(round(_QRS_S / (times[1] - times[0])), 2)
    middle = int(np.abs(times - centre_s).argmin())
    return _detrended(beat[..., middle - half : middle + half + 1], degree=2)


def has_qrs(beat: Floats, times: Floats) -> Bools:
    """Whether each row is much sharper at the R-peak than at any time when the brain responds."""
    sizes = [
        np.linalg.norm(sharp_part(beat, times, centre_s), axis=-1)
        for centre_s in (0, *np.arange(0.15, 0.4, 0.04))
    ]
    return np.asarray(sizes[0] > 1.5 * np.max(sizes[1:], axis=0))


def _detrended(rows: Floats, degree: int) -> Floats:
    slow = np.linalg.qr(np.vander(np.linspace(-1, 1, rows.shape[-1]), degree + 1))[0]
    return np.asarray(rows - rows @ slow @ slow.T)


def remove_field(data: Singles, ecg: Singles, cycles: Cycles, covariance: Floats) -> bool:
    """Remove the field from ``data`` in place. False if there was none to be seen.

    The ECG and its slope are regressed out first, which follows each beat's own shape. One lead
    cannot see all the heart's axes, so the mean of what is left before ``EARLY_END_S`` is then
    subtracted at each beat, in those directions in which it stands out from the noise.

    ``covariance`` is that of ``data``.
    """
    variances, axes = np.linalg.eigh(covariance)
    real = variances > 1e-6 * variances[-1]
    whiten = (axes[:, real] / np.sqrt(variances[real])).T
    colour = axes[:, real] * np.sqrt(variances[real])
    beat, noise = cycles.mean(data)
    limit = float(_LARGEST_ECG * np.abs(cycles.mean(ecg[None])[0]).max())
    qrs, chance = (np.linalg.norm(whiten @ sharp_part(x, cycles.times), 2) for x in (beat, noise))
    if not limit or qrs <= _ABOVE_NOISE * chance:
        return False

    lead = np.clip(ecg, -limit, limit)
    regressors = np.array([lead, np.gradient(lead)])
    beat, noise, design = (
        _detrended(rows[:, cycles.times <= EARLY_END_S], degree=1)
        for rows in (beat, noise, cycles.mean(regressors)[0])
    )
    weights = beat @ np.linalg.pinv(design)
    for row, weight in zip(data, weights.astype(np.float32), strict=True):
        row -= weight @ regressors

    left = whiten @ (beat - weights @ design)
    maps, strengths, _ = np.linalg.svd(left, full_matrices=False)
    maps = maps[:, strengths > _ABOVE_NOISE * np.linalg.norm(whiten @ noise, 2)][:, :_DIPOLE_AXES]
    # It must start and end at zero, or it would leave a step at each beat.
    left -= np.linspace(left[:, 0], left[:, -1], left.shape[1]).T
    template = (colour @ maps @ maps.T @ left).astype(np.float32)
    for start in cycles.starts.tolist():
        data[:, start : start + template.shape[1]] -= template
    return True
