"""The heart's electrical field on the scalp, told apart from the brain's response to the heart.

Both follow every beat. The T wave overlaps the heartbeat-evoked potential in time, and the field's
smooth maps overlap it in space, so a regression over the whole cycle, or a projection of those
maps, would take much of that potential too. The field is therefore learnt from the P wave and the
QRS complex, which come before the brain can respond, and from the T wave's steep flanks. It is
learnt from the mean over beats, in which whatever EEG the ECG lead picks up has cancelled.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, stats

from heartlock.arrays import Bools, Floats, Ints, Singles

BEFORE_S, AFTER_S = 0.25, 0.6
FEWEST_BEATS = 20
EARLY_END_S = 0.08
_QRS_S = 0.06
_P_WAVE_S, _SHORTEST_QT_S, _T_WAVE_S = 0.2, 0.33, (0.1, 0.48)
_SMOOTH_DEGREE = 6
_T_WAVE_P = 0.01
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


def distant_maps(positions: Floats | None, channels: int) -> Floats:
    """The maps that a source far from the head can have: any even slope, against any reference.

    ``positions`` are those of the leading channels. The rest, the earlobes, may take any value.
    """
    if positions is None:
        return np.zeros((channels, 0))
    slopes = np.pad(positions / np.abs(positions).max(), ((0, channels - len(positions)), (0, 0)))
    return np.column_stack([slopes, np.ones(channels), np.eye(channels)[:, len(positions) :]])


def remove_field(
    data: Singles, ecg: Singles, cycles: Cycles, covariance: Floats, distant: Floats
) -> bool:
    """Remove the field from ``data`` in place. False if there was none to be seen.

    The ECG and its slope are regressed out first, which follows each beat's own shape. One lead
    cannot see all the heart's axes, so what is left of the mean P wave and QRS complex is then
    subtracted at each beat, and so is what is left of the T wave.

    ``covariance`` is that of ``data``, and ``distant`` is from `distant_maps`.
    """
    whiten, colour = _whitening(covariance)
    beat, noise = cycles.mean(data)
    lead = cycles.mean(ecg[None])[0][0]
    qrs, chance = (np.linalg.norm(whiten @ sharp_part(x, cycles.times), 2) for x in (beat, noise))
    if not lead.any() or qrs <= _ABOVE_NOISE * chance:
        return False

    limit = float(_LARGEST_ECG * np.abs(lead).max())
    clipped = np.clip(ecg, -limit, limit)
    regressors = np.array([clipped, np.gradient(clipped)])
    beat, noise, design = (
        _detrended(rows[:, cycles.times <= EARLY_END_S], degree=1)
        for rows in (beat, noise, cycles.mean(regressors)[0])
    )
    weights = beat @ np.linalg.pinv(design)
    for row, weight in zip(data, weights.astype(np.float32), strict=True):
        row -= weight @ regressors

    def standing_out(early: Floats) -> Floats:
        maps, strengths, _ = np.linalg.svd(whiten @ early, full_matrices=False)
        floor = _ABOVE_NOISE * np.linalg.norm(whiten @ noise, 2)
        return np.asarray(maps[:, strengths > floor][:, :_DIPOLE_AXES])

    left = beat - weights @ design
    maps = standing_out(left)
    _subtract(data, cycles.starts, colour @ maps @ maps.T @ whiten @ _pinned(left))
    # A field with one axis is the lead's own, and has gone with the regression.
    if (maps := standing_out(beat)).shape[1] > 1:
        _remove_t_wave(data, lead, cycles, np.hstack([colour @ maps, distant]))
    return True


def _remove_t_wave(data: Singles, lead: Floats, cycles: Cycles, maps: Floats) -> None:
    """Subtract the lead's T wave on whichever mixture of ``maps`` carries its fine shape.

    The T wave has much the same shape along all the heart's axes, and steeper flanks than the
    brain's response. Only those flanks are used to size it, and only on maps that the heart can
    have, so that a response must resemble it in both ways to be mistaken for it.
    """
    rr_s = np.median(np.diff(cycles.starts)) * (cycles.times[1] - cycles.times[0])
    end_s = min(_T_WAVE_S[1], rr_s - _P_WAVE_S)
    late = np.flatnonzero((cycles.times > _T_WAVE_S[0]) & (cycles.times < end_s))
    starts = cycles.starts[cycles.sound]
    if end_s < _SHORTEST_QT_S or len(starts) < 10 * len(data) or not maps.size:
        return
    wave = _pinned(lead[late])
    flanks = _detrended(wave, _SMOOTH_DEGREE)
    reader = flanks / (flanks @ flanks)
    sizes = np.array([data[:, start : start + len(late)] @ reader for start in starts + late[0]])
    whiten, colour = _whitening(np.atleast_2d(np.cov(sizes.T)))
    axes = linalg.orth(whiten @ maps, 1e-4)
    found = axes.T @ whiten @ sizes.mean(axis=0)
    if len(starts) * found @ found > stats.chi2.isf(_T_WAVE_P, len(found)):
        _subtract(data, cycles.starts + late[0], np.outer(colour @ axes @ found, wave))


def _whitening(covariance: Floats) -> tuple[Floats, Floats]:
    """The matrix that makes the noise even in all directions, and the one that undoes it."""
    variances, axes = np.linalg.eigh(covariance)
    real = variances > 1e-6 * variances[-1]
    return (axes[:, real] / np.sqrt(variances[real])).T, axes[:, real] * np.sqrt(variances[real])


def _pinned(rows: Floats) -> Floats:
    """Tilted to start and end at zero, so that subtracting it leaves no step."""
    return np.asarray(rows - np.linspace(rows[..., 0], rows[..., -1], rows.shape[-1]).T)


def _subtract(data: Singles, starts: Ints, template: Floats) -> None:
    single = template.astype(np.float32)
    for start in starts.tolist():
        data[:, start : start + single.shape[1]] -= single
