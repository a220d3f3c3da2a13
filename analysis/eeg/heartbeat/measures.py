"""The controlled and the published measures of one participant, and the published tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heartlock.analysis.eeg.heartbeat import design, published
from heartlock.analysis.eeg.heartbeat.evidence import ControlledModel, Evidence
from heartlock.analysis.eeg.heartbeat.recording import (
    Recording,
)
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.statistics.group import TTest, t_test

COLUMNS = ["onset", "block", "absolute_pe", "correct"]


@dataclass(frozen=True)
class Measures:
    """All that the group tests need of one participant."""

    evidence: Evidence
    component: published.Component | None
    slopes: tuple[float, float]
    """From the paper's equations 13 and 14."""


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
