"""What one participant's recording says on each controlled test, in a form that can be pooled.

The signal is whitened in time, the confounds are regressed out, and what remains of each tested
term is matched against smooth bumps of several widths and latencies. Nothing here chooses a
channel or a latency; the cohort does that.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from scipy import signal as filters

from heartlock.analysis.eeg.heartbeat import design
from heartlock.analysis.eeg.heartbeat.recording import Recording
from heartlock.analysis.eeg.heartbeat.regression import RIDGE, Regression, predict
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.arrays import Bools, Floats

FIRST_BEAT_S = (0.0, 0.7)
BUMP_WIDTHS_S = (0.025, 0.05, 0.1)
BUMP_STEP_S = 0.02
WHITENING_ORDER = 5
# Both keep whitening from amplifying what filtering, referencing or ICA have emptied.
WHITENING_FLOOR = 0.01
SHRINKAGE = 0.05
# A term is untestable if the others leave less than this share of its variance.
LEAST_OWN_VARIANCE = 0.02

STRAIGHT = "phase, if fading is straight"
_BASE = ("1", "rr", "rest of absolute PE", "surprise")
_FADING = ("latency", "latency squared")
# The first-beat term that each test is about, and those that it allows for.
TESTS = {
    "surprise": ("surprise", _BASE[:-1]),
    "timing": ("diastole", _BASE),
    "phase": ("diastole", (*_BASE, *_FADING, "latency cubed")),
    STRAIGHT: ("diastole", (*_BASE, "latency")),
    "phase by surprise": (
        "diastole by surprise",
        (*_BASE, *_FADING, "diastole", "latency by surprise", "latency squared by surprise"),
    ),
}


@dataclass(frozen=True)
class Match:
    """One term against every bump. ``score / information`` is the bump's fitted height in µV."""

    score: Floats
    """Bumps by channels."""
    information: Floats


@dataclass(frozen=True)
class Evidence:
    channels: tuple[str, ...]
    precision: Floats
    """The inverse of the whitened residuals' covariance across channels."""
    energy: Floats
    """Each bump's sum of squares once whitened."""
    matches: dict[str, Match]
    """By test. Those that this participant's trials cannot support are absent."""


def bumps(settings: HeartbeatSettings) -> Floats:
    """The centre and width of each bump, in seconds."""
    centres = np.arange(settings.contrast_s[0], settings.contrast_s[1] + 1e-9, BUMP_STEP_S)
    return np.array([(centre, width) for width in BUMP_WIDTHS_S for centre in centres.round(6)])


class ControlledModel:
    """The controlled model of a recording that has been through `design.prepare`."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        slow, surprise = design.split_surprise(recording.trials)
        self._terms = _first_beat_terms(recording, surprise)
        covariates = np.column_stack(list(self._terms.values()))
        first = design.first_beat(recording, covariates, FIRST_BEAT_S)
        self._taps, self._white, good = _whiten(recording)
        trains = [*design.confounds(recording, surprise, slow), first]
        self._regression = Regression(trains, good)

    def evidence(self, settings: HeartbeatSettings) -> Evidence:
        score, information, noise = self._regression.evidence(self._white)
        shapes, terms = self._whitened_bumps(settings), self._terms
        places = dict(zip(terms, np.arange(len(score)).reshape(len(terms), -1), strict=True))
        matches = {}
        for test, (term, others) in TESTS.items():
            if _own_variance(terms[term], [terms[other] for other in others]) < LEAST_OWN_VARIANCE:
                continue
            own, rest = places[term], np.concatenate([places[other] for other in others])
            weights = np.zeros((len(score), shapes.shape[1]))
            weights[own] = shapes
            factor = linalg.cho_factor(information[np.ix_(rest, rest)])
            weights[rest] = -linalg.cho_solve(factor, information[np.ix_(rest, own)] @ shapes)
            certainty = (shapes * (information[own] @ weights)).sum(axis=0)
            matches[test] = Match(weights.T @ score, certainty)
        energy = (shapes**2).sum(axis=0)
        return Evidence(self._recording.channels, _precision(noise), energy, matches)

    def without_beats(self) -> Recording:
        """The recording, less the response that every beat evokes."""
        signal = self._recording.signal
        beats, kernel = self._regression.trains[0], self._regression.kernels(signal)[0]
        return replace(self._recording, signal=signal - predict([beats], [kernel], len(signal)))

    def _whitened_bumps(self, settings: HeartbeatSettings) -> Floats:
        """Lags by bumps."""
        centres, widths = bumps(settings).T
        lags = np.arange(-WHITENING_ORDER, self._regression.trains[-1].lags[-1] + 1)
        shapes = np.exp(-0.5 * ((lags[:, None] / self._recording.sfreq - centres) / widths) ** 2)
        return np.asarray(filters.lfilter(self._taps, 1, shapes, axis=0)[WHITENING_ORDER:])


def _first_beat_terms(recording: Recording, surprise: Floats) -> dict[str, Floats]:
    """Surprise is in standard deviations, and diastole counts one more than systole."""
    trials = recording.trials
    rest = trials["absolute_pe"] - surprise
    # An exact latency would hold the outcome's rounding error, and so some of its response.
    delays = recording.samples(recording.beat_after()) - recording.samples(trials["onset"])
    *base, latency = design.columns(trials["rr"], rest, surprise, delays.astype(float)).T
    diastole = (trials["diastole"] - trials["diastole"].mean()).to_numpy()
    by_phase = {"latency": latency, "latency squared": latency**2 - 1, "diastole": diastole}
    cubed = {"latency cubed": latency**3}
    by_both = {f"{name} by surprise": term * base[-1] for name, term in by_phase.items()}
    return {**dict(zip(_BASE, base, strict=True)), **by_phase, **by_both, **cubed}


def _own_variance(term: Floats, others: list[Floats]) -> float:
    table = np.column_stack(others)
    rest = term - table @ np.linalg.lstsq(table, term)[0]
    return float(rest @ rest / (term @ term + RIDGE))


def _whiten(recording: Recording) -> tuple[Floats, Floats, Bools]:
    """An autoregressive filter that flattens the spectrum, its output, and where that is good."""
    good = recording.good
    centred = recording.signal - good @ recording.signal / good.sum()
    centred[~good] = 0
    lagged = np.array(
        [np.vdot(centred[lag:], centred[: len(good) - lag]) for lag in range(WHITENING_ORDER + 1)]
    )
    lagged[0] *= 1 + WHITENING_FLOOR
    taps = np.r_[1, -linalg.solve_toeplitz(lagged[:-1], lagged[1:])]
    touched = np.convolve(~good, np.ones(len(taps)))[: len(good)]
    return taps, filters.lfilter(taps, 1, centred, axis=0), touched == 0


def _precision(covariance: Floats) -> Floats:
    sphere = np.trace(covariance) / len(covariance) * np.eye(len(covariance))
    return np.linalg.inv((1 - SHRINKAGE) * covariance + SHRINKAGE * sphere).astype(float)
