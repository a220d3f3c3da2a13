"""The controlled tests for any paradigm, with the published method beside them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass

import mne
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from heartlock.analysis.eeg.heartbeat import design, published
from heartlock.analysis.eeg.heartbeat.evidence import ControlledModel, Evidence
from heartlock.analysis.eeg.heartbeat.pooling import pool
from heartlock.analysis.eeg.heartbeat.recording import (
    Recording,
    eeg_channels,
    locate_outcomes,
    read_recording,
    tag_outcomes,
)
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.eeg.recording import MOST_VALUES
from heartlock.analysis.statistics.group import FEWEST_FOR_T, TTest, t_test
from heartlock.arrays import Floats
from heartlock.errors import HeartlockError
from heartlock.online.cardiac.settings import CardiacSettings
from heartlock.progress import progress

COLUMNS = ["onset", "block", "absolute_pe", "correct"]
HEADLINE_TESTS = ("surprise", "timing", "phase")
LOWEST_SFREQ = 20.0
MOST_CHANNELS = 512
MOST_BLOCKS = 500
HUMAN_RR_S = (0.25, 2.0)


@dataclass(frozen=True)
class Measures:
    """All that the group tests need of one participant."""

    evidence: Evidence
    component: published.Component | None
    slopes: tuple[float, float]
    """From the paper's equations 13 and 14."""


def heartbeat_effects(
    recordings: Iterable[tuple[mne.io.BaseRaw, ArrayLike, pd.DataFrame]],
    *,
    systole_s: float = CardiacSettings().systole_s,
    seed: int = 0,
) -> pd.DataFrame:
    """Test whether the first heartbeat after an outcome depends on surprise and on cardiac phase.

    Parameters
    ----------
    recordings
        For each participant: a cleaned Raw, the times of all its R-peaks, and a table of outcomes
        with the columns ``onset``, ``block``, ``absolute_pe`` and ``correct``. Times are in
        seconds from the Raw's first sample. Bad channels, ``BAD_`` spans and outcomes with a
        missing value are left out. A generator keeps one recording in memory at a time.
    systole_s
        How long systole lasts after an R-peak.
    seed
        For the sign flips.

    Returns
    -------
    pandas.DataFrame
        The columns ``test`` (``surprise``, ``timing`` or ``phase``), ``method`` (``controlled``
        or ``published``), ``estimate`` and ``p``. Rely on the controlled rows: the published
        method also fires when only the outcome's own response varies. Controlled estimates are
        in standard deviations of a single trial's noise, per standard deviation of surprise or
        for diastole less systole. The published ones are Az, and diastole less systole as z
        scores. A test that the design cannot support has NaN.
    """
    if not 0 < systole_s < 1:
        raise HeartlockError(f"systole_s is in seconds, between 0 and 1, and not {systole_s}.")
    settings, cohort = HeartbeatSettings(), []
    total = len(recordings) if isinstance(recordings, Sized) else None
    for number, given in enumerate(progress(recordings, "Heartbeat effects", total), start=1):
        try:
            measures = _measured(checked_recording(given, systole_s), settings)
        except HeartlockError as error:
            raise HeartlockError(f"Recording {number}: {error}") from None
        if measures is None:
            fewest = settings.fewest_trials
            message = f"Recording {number} is left out: it has under {fewest} usable outcomes."
            warnings.warn(message, stacklevel=2)
        else:
            cohort.append(measures)
    if len(cohort) < FEWEST_FOR_T:
        raise HeartlockError(
            f"The tests are across participants, and need at least {FEWEST_FOR_T} with "
            f"{settings.fewest_trials} usable outcomes each; there are {len(cohort)}."
        )
    names = Counter(name for one in cohort for name in one.evidence.channels)
    if any(all(names[name] == 1 for name in one.evidence.channels) for one in cohort):
        raise HeartlockError(
            "A recording shares no channel name with any other. Rename them alike."
        )
    methods = {
        "controlled": pool([one.evidence for one in cohort], settings, seed).tests,
        "published": published_tests(cohort),
    }
    return pd.DataFrame(
        {"test": test, "method": method, "estimate": tests[test].mean, "p": tests[test].p}
        for test in HEADLINE_TESTS
        for method, tests in methods.items()
    )


def _measured(recording: Recording, settings: HeartbeatSettings) -> Measures | None:
    # On matrices this small, threads mostly wait for each other.
    with threadpool_limits(1):
        model = fit_model(recording, settings)
        return measure(recording, model, settings) if model else None


def fit_model(recording: Recording, settings: HeartbeatSettings) -> ControlledModel | None:
    """None with too few usable outcomes."""
    prepared = design.prepare(recording, COLUMNS)
    return ControlledModel(prepared) if len(prepared.trials) >= settings.fewest_trials else None


def measure(recording: Recording, model: ControlledModel, settings: HeartbeatSettings) -> Measures:
    """Both methods, on one participant."""
    epochs, usable = published.responses(recording, recording.beat_after(), settings)
    component = published.find_component(recording, epochs, usable, settings)
    slopes = (np.nan, np.nan)
    if component is not None:
        slopes = published.phase_slopes(recording.trials, component.amplitudes)
    return Measures(model.evidence(settings), component, slopes)


def published_tests(cohort: Sequence[Measures]) -> dict[str, TTest]:
    az = [one.component.az for one in cohort if one.component]
    return {
        "surprise": t_test(az, against=0.5),
        "timing": t_test([one.slopes[0] for one in cohort]),
        "phase": t_test([one.slopes[1] for one in cohort]),
    }


def checked_recording(
    given: tuple[mne.io.BaseRaw, ArrayLike, pd.DataFrame], systole_s: float
) -> Recording:
    match given:
        case (mne.io.BaseRaw() as raw, times, pd.DataFrame() as table):
            pass
        case _:
            raise HeartlockError("give an mne Raw, the beat times and a DataFrame, in that order.")
    channels = eeg_channels(raw)
    if not channels:
        raise HeartlockError("it has no good channel of type eeg. Set the channels' types.")
    if len(channels) > MOST_CHANNELS:
        raise HeartlockError(f"it has {len(channels)} EEG channels; the limit is {MOST_CHANNELS}.")
    if raw.info["sfreq"] < LOWEST_SFREQ:
        raise HeartlockError(f"its sampling rate is below {LOWEST_SFREQ:g} Hz.")
    duration = raw.n_times / raw.info["sfreq"]
    if len(channels) * duration * min(raw.info["sfreq"], published.SFREQ) > MOST_VALUES:
        raise HeartlockError(
            f"{len(channels)} channels for {duration / 3600:.1f} hours are too much. Pick fewer."
        )
    beats = _checked_beats(times, duration)
    outcomes = tag_outcomes(_checked_outcomes(table, duration), beats, systole_s)
    trials = locate_outcomes(outcomes, beats)
    recording = read_recording(raw, channels, beats, trials, published.SFREQ)
    if not np.ptp(recording.signal, axis=0).any():
        raise HeartlockError("its EEG is flat.")
    return recording


def _checked_beats(times: ArrayLike, duration: float) -> Floats:
    try:
        beats: Floats = np.unique(np.asarray(times, float))
    except (TypeError, ValueError):
        raise HeartlockError("its beat times are not all numbers.") from None
    beats = beats[np.isfinite(beats)]
    if len(beats) < 3:
        raise HeartlockError(f"it has {len(beats)} beats. Give the time of every R-peak.")
    rr = np.median(np.diff(beats))
    if not HUMAN_RR_S[0] <= rr <= HUMAN_RR_S[1]:
        raise HeartlockError(
            f"its beats are typically {rr:.3g} s apart. Give every R-peak, in seconds."
        )
    _check_inside(beats, "beats", duration)
    return beats


def _checked_outcomes(table: pd.DataFrame, duration: float) -> pd.DataFrame:
    if missing := [name for name in COLUMNS if name not in table]:
        raise HeartlockError(f"its outcomes have no column {', '.join(missing)}.")
    if table["block"].nunique() > MOST_BLOCKS:
        raise HeartlockError(f"it has over {MOST_BLOCKS} blocks. A block is a run of many trials.")
    outcomes = table[["block"]].reset_index(drop=True)
    for name in ("onset", "absolute_pe", "correct"):
        try:
            outcomes[name] = pd.to_numeric(table[name]).to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise HeartlockError(f"its column {name} is not all numbers.") from None
    outcomes = outcomes.replace([np.inf, -np.inf], np.nan).dropna(subset="onset")
    if (outcomes["absolute_pe"] < 0).any():
        raise HeartlockError("its absolute_pe has negative values. Give the unsigned error.")
    if outcomes["onset"].duplicated().any():
        raise HeartlockError("two of its outcomes have the same onset. Give each one once.")
    _check_inside(outcomes["onset"].to_numpy(), "outcomes", duration)
    return outcomes


def _check_inside(times: Floats, name: str, duration: float) -> None:
    # Simulated and detected events often overrun the ends a little, and are simply not used.
    outside = (times < 0) | (times > duration)
    if outside.sum() > 2 + 0.02 * len(times):
        raise HeartlockError(
            f"{outside.sum()} of its {name} lie outside its {duration:.0f} s. "
            "Give times in seconds from the Raw's first sample."
        )
