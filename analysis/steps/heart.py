"""Step: beats found again offline, and each outcome's cardiac phase."""

from dataclasses import dataclass

import pandas as pd

from heartlock.analysis.beats import BEAT_COLUMNS, run_beats, tag_events
from heartlock.analysis.cohorts import Visit
from heartlock.analysis.steps.events import Events
from heartlock.online.cardiac.lead import LOWEST_SFREQ
from heartlock.online.cardiac.settings import CardiacSettings


@dataclass(frozen=True)
class Heart:
    """One participant's beats and tags. Times count from the start of their own run."""

    beats: dict[str, pd.DataFrame]
    """By the run's name."""
    outcomes: pd.DataFrame

    @property
    def has_beats(self) -> bool:
        return any(len(beats) for beats in self.beats.values())


def tag_outcomes(visit: Visit, events: Events, settings: CardiacSettings) -> Heart:
    """Find the beats of each run, with any corrections, and tag its outcomes."""
    none = pd.DataFrame(columns=list(BEAT_COLUMNS)).astype(BEAT_COLUMNS)
    # An ECG that is sampled too slowly for its beats must not cost the participant their EEG.
    beats = {
        run.stem: run_beats(run, visit.decisions, settings)
        if run.read_sidecar().get("SamplingFrequency", LOWEST_SFREQ) >= LOWEST_SFREQ
        else none
        for run in visit.runs
    }
    tagged = [
        tag_events(events.table[events.table["recording"] == name], own, settings)
        for name, own in beats.items()
    ]
    outcomes = pd.concat([table for table in tagged if len(table)] or tagged, ignore_index=True)
    return Heart(beats, outcomes.assign(participant=visit.participant))
