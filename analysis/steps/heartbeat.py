"""Step: a participant's heartbeat-evoked analyses."""

from pathlib import Path

import pandas as pd

from heartlock.analysis.eeg.cleaning import Cleaning
from heartlock.analysis.eeg.heartbeat.findings import Findings, participant_step
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.steps.events import Events
from heartlock.analysis.steps.heart import Heart
from heartlock.analysis.steps.joining import join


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
    return participant_step(join(events, heart, regressors, cleaning, file), settings, seed)
