"""Step: a participant's heartbeat-evoked analyses."""

from pathlib import Path

import pandas as pd

from heartlock.analysis.cohorts import Visit
from heartlock.analysis.eeg.cleaning import Cleaning, ecg_alone
from heartlock.analysis.eeg.heartbeat.findings import Findings, participant_step
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.eeg.recording import read_recording
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.analysis.steps.events import Events
from heartlock.analysis.steps.heart import Heart
from heartlock.analysis.steps.joining import join, with_events


def heartbeat_evidence(
    events: Events,
    heart: Heart,
    regressors: pd.DataFrame,
    cleaning: Cleaning,
    file: Path,
    settings: HeartbeatSettings,
    seed: int,
) -> Findings | None:
    """None where those analyses do not apply."""
    if not heart.has_beats:
        return None
    cleaned = join(events, heart, regressors, cleaning, file, preload=False)
    return participant_step(cleaned, settings, seed)


def evidence_without_eeg(
    visit: Visit,
    events: Events,
    heart: Heart,
    regressors: pd.DataFrame,
    filters: CleaningSettings,
    settings: HeartbeatSettings,
    seed: int,
) -> Findings | None:
    """With an ECG alone, cardiac phase can still be related to behaviour."""
    if not heart.has_beats:
        return None
    recording = read_recording(visit.runs, filters)
    joined = with_events(ecg_alone(recording), recording.starts_s, events, heart, regressors)
    return participant_step(joined, settings, seed)
