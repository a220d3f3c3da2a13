"""Plain deconvolution, the controlled tests' yardstick, told the true channels and latency.

One time-expanded regression gives the first beat's kernel for surprise, which is tested in 60 ms
windows. Each participant's residuals at 200 ms are then projected, block by block, on a filter
from the other blocks, and regressed on phase.
"""

import numpy as np
import pandas as pd
from scipy import stats

from heartlock.analysis.eeg.heartbeat.design import columns, split_surprise
from heartlock.analysis.eeg.heartbeat.regression import Regression, Train, predict

ROI = [3, 4]
LATENCY_S = 0.2


def residual(values, *covariates):
    table = np.column_stack(covariates)
    return values - table @ np.linalg.lstsq(table, values)[0]


def measure(recording):
    """One participant's surprise kernel in windows, and slopes for timing and for phase."""
    trials, beats = recording.trials, recording.beats
    size, correct = trials["absolute_pe"].to_numpy(), trials["correct"].to_numpy()
    slow, surprise = split_surprise(trials)
    blocks = pd.get_dummies(trials["block"]).to_numpy(float)
    position = trials.groupby("block").cumcount() / 60
    owner = np.maximum(np.searchsorted(trials["onset"], beats) - 1, 0)
    course = np.column_stack([blocks, np.vander(position, 4)[:, :3]])[owner]
    rr = np.diff(beats, prepend=beats[0] - np.diff(beats).mean())
    fast = residual(rr, course)
    lags = recording.lags((-0.3, 0.7))
    trains = [
        Train(
            recording.samples(trials["onset"]),
            columns(surprise, correct, slow, (size - size.mean()) ** 2),
            recording.lags((-0.4, 2.0)),
        ),
        Train(recording.samples(beats), columns(rr - fast, fast, slow[owner]), lags),
        Train(recording.samples(recording.beat_after()), columns(surprise), lags),
    ]
    kernels = Regression(trains, recording.good).kernels(recording.signal)
    left = recording.signal - predict(trains, kernels, len(recording.good))

    times = lags / recording.sfreq
    baseline = (times >= -0.15) & (times <= -0.05)
    windows = np.abs(times - np.arange(0.1, 0.61, 0.02)[:, None]) < 0.031
    windows = windows / windows.sum(axis=1, keepdims=True) - baseline / baseline.sum()
    chosen = windows[round((LATENCY_S - 0.1) / 0.02)]
    kernel = kernels[2][1]
    z = chosen @ left.take(trains[2].spans, axis=0, mode="clip")
    s = trains[2].covariates[:, 1]
    amplitude = np.empty(len(z))
    for held in blocks.T > 0:
        covariance = np.cov(z[~held].T)
        covariance = 0.95 * covariance + 0.05 * np.diag(covariance).mean() * np.eye(z.shape[1])
        slope = s[~held] @ z[~held] / (s[~held] @ s[~held])
        w = np.linalg.solve(covariance, chosen @ kernel + slope)
        amplitude[held] = z[held] @ w / (z[~held] @ w).std()
    amplitude = residual(amplitude, blocks, correct, size)
    table = np.column_stack([trials[["diastole", "rr"]], np.ones(len(z)), trials["latency"]])
    timing, phase = (np.linalg.lstsq(table[:, :k], amplitude)[0][0] for k in (3, 4))
    return windows @ kernel[:, ROI].mean(axis=1), timing, phase


def p_values(cohort, rng):
    kernels, timing, phase = (np.array(part) for part in zip(*cohort, strict=True))
    signs = np.vstack([np.ones(len(cohort)), rng.choice([-1, 1], (999, len(cohort)))])
    # Under sign flips, t rises with the mean over the root mean square.
    largest = np.abs(signs @ kernels / np.sqrt((kernels**2).sum(axis=0))).max(axis=1)
    timing_p, phase_p = stats.ttest_1samp([timing, phase], 0, axis=1).pvalue
    return {"surprise": (largest >= largest[0]).mean(), "timing": timing_p, "phase": phase_p}
