"""Step: the cleaned continuous EEG, saved as FIF."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from heartlock.analysis.choices import CleaningChoices
from heartlock.analysis.cohorts import Visit
from heartlock.analysis.eeg.cleaning import Cleaning, clean
from heartlock.analysis.eeg.recording import read_recording
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.analysis.steps.heart import Heart

_TIMES = ("onset", "t_wave_end")


def clean_visit(
    visit: Visit,
    heart: Heart,
    settings: CleaningSettings,
    choices: CleaningChoices,
    seed: int,
    file: Path,
) -> Cleaning:
    """Clean a visit's runs together, and save them in ``file``."""
    recording = read_recording(visit.runs, settings)
    beats = joined_beats(heart, recording.starts_s)
    raw, cleaning = clean(recording, beats, visit.task, settings, choices, seed)
    file.parent.mkdir(parents=True, exist_ok=True)
    raw.save(file, overwrite=True, split_naming="neuromag", buffer_size_sec=10, verbose="error")
    return cleaning


def joined_beats(heart: Heart, starts_s: Mapping[str, float]) -> pd.DataFrame:
    """All beats, on the time axis of the joined runs."""
    tables = [beats.assign(recording=name) for name, beats in heart.beats.items()]
    beats = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    numbers = {name: number for number, name in enumerate(heart.beats, 1)}
    return on_joined_axis(beats.assign(run=beats["recording"].map(numbers)), starts_s)


def on_joined_axis(table: pd.DataFrame, starts_s: Mapping[str, float]) -> pd.DataFrame:
    """Move each row's times by the start of its ``recording``. Rows of other runs are dropped."""
    table = table[table["recording"].isin(starts_s)].drop(columns="sample", errors="ignore")
    shift = table["recording"].map(starts_s).astype(float)
    moved = {name: table[name].astype(float) + shift for name in _TIMES if name in table}
    return table.assign(**moved).sort_values("onset", kind="stable", ignore_index=True)
