"""An ECG drawn from five bumps a beat, whose R-peaks lie exactly on known samples."""

import numpy as np

# Each wave's height in microvolts, and its time from R and width in seconds.
P, Q, R, S, T = (
    (120, -0.17, 0.022),
    (-100, -0.028, 0.007),
    (1000, 0, 0.01),
    (-250, 0.028, 0.008),
    (300, 0.26, 0.04),
)
NORMAL = (P, Q, R, S, T)
VENTRICULAR = ((-1400, 0, 0.028), (500, 0.27, 0.05))


def beat_times(seconds, rate_bpm=70, seed=0):
    intervals = 60 / rate_bpm * (1 + 0.03 * np.random.default_rng(seed).normal(size=4 * seconds))
    times = 0.5 + np.append(0, np.cumsum(intervals))
    return times[times < seconds - 0.5]


def draw(times, seconds, sfreq, waves=NORMAL, noise_uv=5.0, seed=0):
    """The ECG in microvolts, and its R-peaks' samples."""
    peaks = np.round(np.asarray(times) * sfreq).astype(int)
    ecg = noise_uv * np.random.default_rng(seed).normal(size=round(seconds * sfreq))
    offsets = np.arange(round(-0.4 * sfreq), round(0.6 * sfreq))
    beat = sum(h * np.exp(-0.5 * ((offsets / sfreq - at) / w) ** 2) for h, at, w in waves)
    for peak in peaks:
        inside = (peak + offsets >= 0) & (peak + offsets < len(ecg))
        ecg[peak + offsets[inside]] += beat[inside]
    return ecg, peaks


def steady(seconds=30, sfreq=500, rate_bpm=70, **options):
    return draw(beat_times(seconds, rate_bpm), seconds, sfreq, **options)
