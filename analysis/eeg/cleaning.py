"""Cleaning with no clicks: bad channels, ICA, the heart's field, the reference, and artefacts."""

from collections.abc import Sequence
from dataclasses import dataclass

import mne
import numpy as np
import pandas as pd
from scipy import signal

from heartlock.analysis.choices import CleaningChoices
from heartlock.analysis.eeg import artefacts
from heartlock.analysis.eeg.cardiac_field import FEWEST_BEATS, Cycles, find_cycles
from heartlock.analysis.eeg.channels import bad_channels
from heartlock.analysis.eeg.filtering import MICROVOLTS, spans
from heartlock.analysis.eeg.layout import eeg_info
from heartlock.analysis.eeg.recording import Recording
from heartlock.analysis.eeg.reference import projection
from heartlock.analysis.eeg.removal import (
    SHORTEST_FOR_ICA_S,
    Removal,
    Sample,
    remove_artefacts,
    transform,
)
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.arrays import Bools, Floats, Singles
from heartlock.errors import HeartlockError

_LARGEST_HEP_UV = 5.0
_PLAUSIBLE_UV = (0.3, 3000.0)


@dataclass(frozen=True)
class BeforeAfter:
    """One measure of the EEG on either side of the removal of artefacts."""

    x: Floats
    before: Floats
    after: Floats


@dataclass(frozen=True)
class Cleaning:
    """What was done to a recording. It is small, and holds no continuous data."""

    channels: tuple[str, ...]
    positions: Floats | None
    sfreq: float
    duration_s: float
    starts_s: dict[str, float]
    reference: str
    bad_channels: dict[str, str]
    """With the reason for each."""
    bad_channel_share: float
    bad_spans: pd.DataFrame
    """``onset``, ``duration`` and ``description``."""
    usable_share: float
    removal: Removal
    component_maps: Floats | None
    mean_beat: BeforeAfter | None
    """Seconds from the R-peak, and microvolts on each channel."""
    pulse_uv: float
    """The peak of what still follows each beat, if it is too large to be the brain's; else 0."""
    spectrum: BeforeAfter
    notes: tuple[str, ...]


def clean(
    recording: Recording,
    beats: pd.DataFrame,
    task: str,
    settings: CleaningSettings,
    choices: CleaningChoices,
    seed: int,
) -> tuple[mne.io.BaseRaw, Cleaning]:
    """Clean ``recording``, which is used up. ``beats`` are on its time axis."""
    layout, sfreq = recording.layout, recording.sfreq
    if not layout.scalp:
        raise HeartlockError("No scalp channel has the type EEG. See channels.tsv.")
    notes = list(recording.notes)
    names = layout.scalp + layout.ears
    _mark_unusable(recording, choices)
    step = max(1, int(sfreq / (2.5 * settings.low_pass_hz)))
    usable = recording.usable()
    windows = artefacts.sample_windows(recording.data, usable, sfreq, settings.ica_s, step)
    windows, eog = windows[: len(names)], windows[len(names) :]
    _check_plausible(windows)

    bad = bad_channels(windows, recording, settings, choices)
    good = np.array([name not in bad for name in names])
    on_scalp = good[: len(layout.scalp)]
    if not on_scalp.any():
        raise HeartlockError("Every EEG channel is bad.")
    project, reference = projection(layout, good, task, settings, notes)
    data = _keep_rows(recording.data, good)
    is_calm = artefacts.calm(windows[good])
    windows, eog = windows[good][:, is_calm], eog[:, is_calm]
    positions = None if layout.positions is None else layout.positions[on_scalp]
    cycles = _cycles(recording, data, beats, windows, notes)
    heart = (recording.ecg, cycles) if cycles and recording.ecg is not None else None

    beat_before = cycles.mean(data)[0] if cycles else None
    spectrum_before = _spectrum(data, project, usable, sfreq)
    sample = Sample(windows, eog, sfreq / step, positions)
    removal = remove_artefacts(data, sample, heart, settings, choices, seed)
    if settings.components and not removal.decomposition:
        notes.append(
            f"ICA needs {SHORTEST_FOR_ICA_S:g} s of usable EEG on four channels, so it was not run "
            "and blinks were not removed."
        )
    mean_beat, pulse_uv = None, 0.0
    if cycles and beat_before is not None:
        beat, noise = (project @ rows for rows in cycles.mean(data))
        mean_beat = BeforeAfter(cycles.times, project @ beat_before, beat)
        if np.abs(beat).max() > max(_LARGEST_HEP_UV, 3 * np.abs(noise).max()):
            pulse_uv = float(np.abs(beat).max())
    spectrum = BeforeAfter(*spectrum_before, _spectrum(data, project, usable, sfreq)[1])
    kept = on_scalp | (layout.positions is not None)
    channels = tuple(np.array(layout.labels)[kept].tolist())
    raw = _finish(recording, data, project, channels, settings)
    return raw, Cleaning(
        channels=channels,
        positions=layout.positions,
        sfreq=sfreq,
        duration_s=data.shape[1] / sfreq,
        starts_s=recording.starts_s,
        reference=reference,
        bad_channels=bad,
        bad_channel_share=float(1 - on_scalp.mean()),
        bad_spans=_bad_spans(recording),
        usable_share=float(recording.usable().mean()),
        removal=removal,
        component_maps=None if removal.mixing is None else project @ removal.mixing,
        mean_beat=mean_beat,
        pulse_uv=pulse_uv,
        spectrum=spectrum,
        notes=tuple(notes),
    )


def ecg_alone(recording: Recording) -> mne.io.BaseRaw:
    """The ECG of a recording that has no EEG."""
    assert recording.ecg is not None
    info = eeg_info([], None, recording.sfreq, ecg=True)
    raw = mne.io.RawArray(recording.ecg[None] / MICROVOLTS, info, verbose="error")
    return raw.set_annotations(mne.Annotations(**_bad_spans(recording)), verbose="error")


def _mark_unusable(recording: Recording, choices: CleaningChoices) -> None:
    scalp = recording.data[: len(recording.layout.scalp)]
    dead = artefacts.out_of_range(scalp, recording.sfreq, np.inf)[1]
    recording.bad["BAD_flat"] = dead & recording.usable()
    chosen = recording.bad["BAD_chosen"] = np.zeros(len(dead), bool)
    for start, end in choices.bad_spans_s:
        if start * recording.sfreq >= len(dead):
            raise HeartlockError(
                f"bad_spans_s has a span at {start:g} s, but the recording ends at "
                f"{len(dead) / recording.sfreq:.0f} s."
            )
        chosen[round(start * recording.sfreq) : round(end * recording.sfreq)] = True


def _check_plausible(windows: Singles) -> None:
    advice = "Check the units in channels.tsv and in the recording's header."
    if not windows.shape[1]:
        raise HeartlockError(
            f"No {artefacts.WINDOW_S:g} s of the EEG are usable: it is too short, marked bad or "
            f"flat. {advice}"
        )
    size = float(np.median(windows.std(axis=2).max(axis=0)))
    if not _PLAUSIBLE_UV[0] < size or np.median(windows.std(axis=2)) > _PLAUSIBLE_UV[1]:
        raise HeartlockError(f"The EEG measures about {size:.2g} µV, which no scalp does. {advice}")


def _cycles(
    recording: Recording, data: Singles, beats: pd.DataFrame, windows: Singles, notes: list[str]
) -> Cycles | None:
    if recording.ecg is None:
        notes.append("With no ECG, the heart's field could not be found or removed.")
        return None
    # Movements would swamp the mean beat. Blinks, which ICA removes, must not cost any beats.
    limit = max(600.0, 4 * float(np.median(np.ptp(windows, axis=2).max(axis=0))))
    usable = recording.usable() & ~artefacts.out_of_range(data, recording.sfreq, limit)[0]
    normal = beats[~beats["ectopic"].to_numpy(bool)]
    sound = ~normal["doubtful"].to_numpy(bool)
    cycles = find_cycles(normal["onset"].to_numpy(float), sound, usable, recording.sfreq)
    if cycles is None:
        notes.append(f"With under {FEWEST_BEATS} sound beats, the heart's field was not removed.")
    return cycles


def _keep_rows(data: Singles, keep: Bools) -> Singles:
    """Move the rows to keep to the top, so as not to copy the recording."""
    for row, source in enumerate(np.flatnonzero(keep)):
        data[row] = data[source]
    return data[: keep.sum()]


def _spectrum(data: Singles, project: Floats, usable: Bools, sfreq: float) -> tuple[Floats, Floats]:
    windows = np.tensordot(project, artefacts.sample_windows(data, usable, sfreq, 120, 1), 1)
    hz, power = signal.periodogram(windows, sfreq, "hann")
    return hz, power.mean(axis=1)


def _finish(
    recording: Recording,
    data: Singles,
    project: Floats,
    channels: Sequence[str],
    settings: CleaningSettings,
) -> mne.io.BaseRaw:
    info = eeg_info(
        channels, recording.layout.positions, recording.sfreq, recording.ecg is not None
    )
    volts = np.empty((len(info.ch_names), data.shape[1]))
    eeg = volts[: len(channels)]
    transform(project / MICROVOLTS, data, eeg)
    if recording.ecg is not None:
        volts[-1] = recording.ecg / MICROVOLTS
    large = artefacts.out_of_range(eeg, recording.sfreq, settings.reject_uv / MICROVOLTS)[0]
    recording.bad["BAD_amplitude"] = large & recording.usable()
    # MNE has no public way to say that data arrive filtered and referenced.
    with info._unlock():
        info["highpass"] = settings.high_pass_hz
        info["lowpass"] = min(settings.low_pass_hz, recording.sfreq / 2)
        info["custom_ref_applied"] = mne.io.constants.FIFF.FIFFV_MNE_CUSTOM_REF_ON
    raw = mne.io.RawArray(volts, info, verbose="error")
    return raw.set_annotations(mne.Annotations(**_bad_spans(recording)), verbose="error")


def _bad_spans(recording: Recording) -> pd.DataFrame:
    rows = [
        (start / recording.sfreq, (stop - start) / recording.sfreq, reason)
        for reason, mask in recording.bad.items()
        for start, stop in spans(mask).tolist()
    ]
    return pd.DataFrame(sorted(rows), columns=["onset", "duration", "description"])
