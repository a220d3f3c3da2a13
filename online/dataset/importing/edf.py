"""EDF and BDF files. MNE reads the samples; the header is read here for what MNE leaves unsaid."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import mne
import numpy as np

from heartlock.errors import HeartlockError
from heartlock.online.dataset.importing.source import Source, marker_table, plain_micro, read_mne
from heartlock.online.rig.channels import SentChannel

# MNE turns these into volts, and leaves all others as they are.
_SCALED_BY_MNE = {"uV": 1e-6, "µV": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}
_ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
_TRIGGERS = ("status", "trigger")
_LARGEST_RESAMPLED = 2**29


@dataclass(frozen=True)
class _Header:
    patient: str
    recording: str
    size: int
    discontinuous: bool
    records: int
    record_s: float
    labels: list[str]
    units: list[str]
    """As MNE sees them, with any padding of zeros."""
    samples: list[int]
    """Of each channel in a record."""


def read_edf(path: Path) -> Source:
    """An EDF or BDF file's whole records."""
    header, bdf = _read_header(path), path.suffix.lower() == ".bdf"
    offsets = np.cumsum([0, *header.samples]) * (3 if bdf else 2)
    held, spare = divmod(path.stat().st_size - header.size, int(offsets[-1]))
    signals = [n for n, label in enumerate(header.labels) if label not in _ANNOTATIONS]
    if held < 1 or not signals:
        raise HeartlockError("It holds no signal, only a header or annotations.")
    if header.discontinuous:
        _check_continuous(path, header, offsets.tolist(), held)
    notes = []
    if spare or held < header.records:
        stated = f" of {header.records * header.record_s:g}" if held < header.records else ""
        notes.append(f"The file is cut short: it holds {held * header.record_s:g}{stated} s.")

    triggers = [n for n in signals if header.labels[n].lower() in _TRIGGERS]
    fastest = max(header.samples[n] for n in [n for n in signals if n not in triggers] or signals)
    slower = [header.labels[n] for n in signals if header.samples[n] < fastest]
    if slower:
        if fastest * held * len(signals) > _LARGEST_RESAMPLED:
            raise HeartlockError("Its channels differ in rate, and it is too long to resample.")
        notes.append(f"Resampled up to the rate of the other channels: {', '.join(slower)}.")
    # MNE scales an EDF trigger channel and then cuts off the fraction, so that 30.999 becomes 30.
    # It leaves whole one that it must resample.
    by_mne = bdf or any(header.samples[n] != fastest for n in triggers)
    raw = (mne.io.read_raw_bdf if bdf else mne.io.read_raw_edf)(
        path,
        stim_channel="auto" if by_mne else None,
        # Resampling a stretch at a time would leave a ripple at each end.
        preload=bool(slower),
        encoding="latin1",
        verbose="error",
    )

    scales = np.array([_SCALED_BY_MNE.get(header.units[n], 1) for n in signals], float)
    scales[np.array(raw.get_channel_types()) == "stim"] = 1
    channels = tuple(
        SentChannel(
            label=name,
            type="stim" * (n in triggers),
            unit=plain_micro(header.units[n].strip("\0 ")),
        )
        for name, n in zip(raw.ch_names, signals, strict=True)
    )
    said = raw.annotations
    texts = [text.encode("latin1").decode(errors="replace") for text in said.description]
    return Source(
        path,
        channels,
        raw.info["sfreq"],
        raw.n_times,
        partial(read_mne, raw, scales, slice(None)),
        [marker_table("annotations", said.onset, texts, said.duration)],
        notes,
        _private(header),
        read_some=partial(read_mne, raw, scales),
        status=raw.ch_names.index("Status") if bdf and "Status" in raw.ch_names else None,
    )


def _private(header: _Header) -> list[str]:
    """The patient's details, and the technician's name that EDF+ has after the date and a code."""
    words = [*header.patient.split(), *header.recording.split()[3:4]]
    return [*words, *(part for word in words for part in re.split("[_,]", word))]


def _read_header(path: Path) -> _Header:
    with path.open("rb") as file:
        fixed = file.read(256).decode("latin1")
        count = int(fixed[252:256].strip("\0 ")) if len(fixed) == 256 else 1
        rest = file.read(256 * count).decode("latin1")
    if len(rest) < 256 * count:
        raise HeartlockError("It holds no signal: it ends within its header.")

    def column(start: int, width: int, padding: str = "\0 ") -> list[str]:
        cells = rest[start * count : (start + width) * count]
        return [cells[n * width : (n + 1) * width].strip(padding) for n in range(count)]

    return _Header(
        patient=fixed[8:88].strip("\0 "),
        recording=fixed[88:168].strip("\0 "),
        size=256 * (count + 1),
        discontinuous=fixed[195:197] == "+D",
        records=int(fixed[236:244].strip("\0 ")),
        record_s=float(fixed[244:252].strip("\0 ")),
        labels=column(0, 16),
        units=column(96, 8, " "),
        samples=[int(cell) for cell in column(216, 8)],
    )


def _check_continuous(path: Path, header: _Header, offsets: list[int], records: int) -> None:
    """MNE joins records end to end, which would misplace every event after a pause."""
    channel = next(n for n, label in enumerate(header.labels) if label in _ANNOTATIONS)
    starts = []
    with path.open("rb") as file:
        for record in (0, records - 1):
            file.seek(header.size + record * offsets[-1] + offsets[channel])
            starts.append(float(file.read(32).partition(b"\x14")[0]))
    paused_s = starts[1] - starts[0] - (records - 1) * header.record_s
    if abs(paused_s) > 0.001:
        raise HeartlockError(
            f"It is a discontinuous (EDF+D) file with {paused_s:g} s of pauses. "
            "Export each stretch as a file of its own, and import those together."
        )
