"""Taking the eyes and the heart out of the EEG, by ICA and by regression on the ECG."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from heartlock.analysis.choices import CleaningChoices
from heartlock.analysis.eeg.artefacts import WINDOW_S
from heartlock.analysis.eeg.cardiac_field import Cycles, distant_maps, remove_field
from heartlock.analysis.eeg.components import BEAT_SHARE, decompose, label_components
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.arrays import Floats, Singles
from heartlock.errors import HeartlockError

SHORTEST_FOR_ICA_S = 20.0
_BLOCK = 2**14


@dataclass(frozen=True)
class Sample:
    """Calm windows from all over the recording, as channels by windows by samples."""

    eeg: Singles
    eog: Singles
    sfreq: float
    positions: Floats | None
    """Of the leading channels, which are those on the scalp."""


@dataclass(frozen=True)
class Removal:
    """What was taken out."""

    regressed: bool
    """Whether the ECG was regressed out."""
    components: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Empty if ICA was not run."""
    mixing: Floats | None = None
    decomposition: str = ""
    warnings: tuple[str, ...] = ()


def remove_artefacts(
    data: Singles,
    sample: Sample,
    heart: tuple[Singles, Cycles] | None,
    settings: CleaningSettings,
    choices: CleaningChoices,
    seed: int,
) -> Removal:
    """Clean ``data`` in place. ``heart`` is the ECG and its beats."""
    samples = sample.eeg.reshape(len(sample.eeg), -1)
    covariance = np.atleast_2d(np.cov(samples))

    def regress(kept: Floats) -> bool:
        if heart is None or not settings.cardiac_regression:
            return False
        distant = kept @ distant_maps(sample.positions, len(data))
        return remove_field(data, *heart, kept @ covariance @ kept.T, distant)

    long_enough = sample.eeg.shape[1] * WINDOW_S >= SHORTEST_FOR_ICA_S
    ica = decompose(samples, settings.components, seed) if long_enough else None
    if ica is None:
        return Removal(regress(np.eye(len(data))))

    def without(rows: pd.Series) -> Floats:
        keep: Floats = np.eye(len(data)) - ica.mixing[:, rows] @ ica.unmixing[rows]
        if rows.any():
            transform(keep, data, data)
        return keep

    beat = (heart[1], heart[1].mean(data)[0]) if heart else None
    table = label_components(ica, sample.eeg, sample.eog, sample.sfreq, sample.positions, beat)
    remove, spare, warnings = _chosen(table["component"], ica.fingerprint, choices)
    # A cardiac component also holds some of the brain's responses, so regression is tried first.
    waiting = (table["label"] == "heart") & ~remove & ~spare
    waiting &= settings.heart_components == "if needed"
    removed = (remove | (table["label"] != "")) & ~spare & ~waiting
    regressed = regress(without(removed))
    if heart and waiting.any():
        left = (ica.unmixing @ heart[1].mean(data)[0]).var(axis=1)
        other = np.maximum(1 - table["beat_share"], 1e-3)
        needed = waiting & ((left / (left + other) > BEAT_SHARE) | (not regressed))
        without(needed)
        removed |= needed
    table.insert(2, "removed", removed)
    table.insert(3, "chosen", remove | spare)
    return Removal(regressed, table, ica.mixing, ica.fingerprint, warnings)


def transform(matrix: Floats, data: Singles, out: Singles | Floats) -> None:
    """``matrix @ data`` in blocks, so that ``out`` may be ``data``."""
    single = matrix.astype(np.float32)
    for start in range(0, data.shape[1], _BLOCK):
        out[:, start : start + _BLOCK] = single @ data[:, start : start + _BLOCK]


def _chosen(
    numbers: pd.Series, fingerprint: str, choices: CleaningChoices
) -> tuple[pd.Series, pd.Series, tuple[str, ...]]:
    """The components that a person would remove, those that they would keep, and any warning."""
    named = [*choices.remove_components, *choices.keep_components]
    if named and choices.decomposition != fingerprint:
        warning = (
            "The components in the choices file were NOT applied: they were chosen from "
            f"decomposition {choices.decomposition}, and this is {fingerprint}. "
            "Choose again from the participant's report."
        )
        return numbers < 0, numbers < 0, (warning,)
    if max(named, default=0) > numbers.max():
        raise HeartlockError(
            f"The choices file names component {max(named)}, but the last is {numbers.max()}."
        )
    return numbers.isin(choices.remove_components), numbers.isin(choices.keep_components), ()
