"""Whether the cardiac phase at an outcome changes what is seen, learned and evoked.

Outcomes at systole and at diastole have their heartbeats in different places, so their plain
averages always differ. One regression therefore separates the responses to beats from them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heartlock.analysis.eeg.heartbeat import design, published
from heartlock.analysis.eeg.heartbeat.evidence import FIRST_BEAT_S
from heartlock.analysis.eeg.heartbeat.potentials import on_grid
from heartlock.analysis.eeg.heartbeat.recording import DIASTOLE, Recording
from heartlock.analysis.eeg.heartbeat.regression import Regression, Train
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.eeg.layout import among
from heartlock.arrays import Bools, Floats

SFREQ = 100.0
MODELLED_S = (-0.8, 1.4)
BASELINE_S = (-0.2, 0.0)
TESTED_S = (0.0, 0.8)
TIMES = np.arange(-0.2, 0.801, 0.004).round(3)
FEWEST_IN_A_CELL = 5
MEASURES = ("visibility", "learning", "switching")


@dataclass(frozen=True)
class ByPhase:
    """Keys are the kind of outcome (masked, unmasked or all), a name, and the phase."""

    behaviour: dict[tuple[str, str, str], float]
    """In percent, for each of `MEASURES` that the task has."""
    courses: dict[tuple[str, str, str], Floats]
    """In µV on `TIMES`: ``response``, and ``reward effect`` (no reward less reward)."""


def split_by_phase(
    trials: pd.DataFrame, recording: Recording | None, column: str, settings: HeartbeatSettings
) -> ByPhase:
    """Contrast the phases that ``column`` names, in behaviour and in any EEG."""
    behaviour: dict[tuple[str, str, str], float] = {}
    for kind, phase, members in _groups(trials, column):
        own = trials[members]
        switching = [_percent(own.loc[own["reward"] == reward, "switch_next"]) for reward in (0, 1)]
        behaviour |= {
            (kind, "visibility", phase): _percent(own["probe_correct"]),
            (kind, "learning", phase): switching[0] - switching[1],
            (kind, "switching", phase): _percent(own["switch_next"]),
        }
    return ByPhase(behaviour, _courses(recording, column, settings) if recording else {})


def _groups(trials: pd.DataFrame, column: str) -> Iterator[tuple[str, str, Bools]]:
    kinds = {"unmasked": trials["masked"] == 0, "masked": trials["masked"] == 1}
    if trials["masked"].isna().all():
        kinds = {"all": trials["onset"].notna()}
    for kind, members in kinds.items():
        for phase in DIASTOLE:
            # A coin that stayed too long or too briefly was not the stimulus that it is listed as.
            inside = members & trials[column].isin([phase]) & (trials["timing_ok"] != 0)
            yield kind, phase, inside.to_numpy(bool)


def _percent(values: pd.Series) -> float:
    return 100 * float(values.mean()) if values.count() >= FEWEST_IN_A_CELL else np.nan


def _courses(
    recording: Recording, column: str, settings: HeartbeatSettings
) -> dict[tuple[str, str, str], Floats]:
    inside = among(recording.channels, settings.central)
    if not inside.any():
        return {}
    central = recording.with_signals({"central": recording.signal @ (inside / inside.sum())})
    central = design.mask_doubtful_beats(central.decimated(SFREQ))
    trials = central.trials
    clean, reward = central.is_clean(trials["onset"], TESTED_S), trials["reward"].to_numpy(float)
    terms = {}
    for kind, phase, members in _groups(trials, column):
        if (members & clean).sum() >= 2 * FEWEST_IN_A_CELL:
            terms[kind, "response", phase] = members.astype(float)
            if min((members & clean & (reward == r)).sum() for r in (0, 1)) >= FEWEST_IN_A_CELL:
                terms[kind, "reward effect", phase] = members * np.nan_to_num(0.5 - reward)
    if not terms:
        return {}
    covariates = np.column_stack(list(terms.values()))
    covariates = np.column_stack([covariates, ~covariates.any(axis=1)])
    outcomes = Train(central.samples(trials["onset"]), covariates, central.lags(MODELLED_S))
    # The first beat may have a response of its own, which would fall later after systole.
    masked, valence = trials["masked"].fillna(0).to_numpy(), np.nan_to_num(0.5 - reward)
    first = design.first_beat(
        central, design.columns(masked, valence, masked * valence), FIRST_BEAT_S
    )
    model = Regression([outcomes, design.every_beat(central), first], central.good)
    times = outcomes.lags / central.sfreq
    return {
        key: on_grid(published.baselined(kernel, times, BASELINE_S), times, TIMES)[:, 0]
        for key, kernel in zip(terms, model.kernels(central.signal)[0][:-1], strict=True)
    }
