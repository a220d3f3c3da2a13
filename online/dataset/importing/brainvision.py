"""BrainVision files: a header, its data and its markers."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

from heartlock.arrays import Singles
from heartlock.errors import HeartlockError
from heartlock.online.dataset.events import GAP
from heartlock.online.dataset.importing.source import (
    Source,
    marker_table,
    plain_micro,
    read_mne,
    read_rows,
)
from heartlock.online.rig.channels import SentChannel

_TYPES = {"INT_16": "<i2", "INT_32": "<i4", "IEEE_FLOAT_32": "<f4"}


def read_brainvision(path: Path) -> Source:
    """The recording that the header ``path`` describes."""
    # The fields read here are ASCII in every code page, except for the micro sign of units.
    header = path.read_text(encoding="latin1").partition("[Comment]")[0]
    fields = dict(re.findall(r"^(\w+)\s*=[ \t]*(.*?)\s*$", header, re.MULTILINE))
    if "DataFile" not in fields:
        raise HeartlockError("It is no BrainVision header: it names no DataFile.")
    data_file = _companion(path, fields["DataFile"], (".eeg", ".dat"))
    marker_file = _companion(path, fields.get("MarkerFile", ""), (".vmrk",))
    if data_file is None:
        raise HeartlockError(f"Its data file, {fields['DataFile']}, is not beside it.")
    stored = np.dtype(_TYPES.get(fields.get("BinaryFormat", ""), "S0"))
    frame = int(fields["NumberOfChannels"]) * stored.itemsize
    if data_file.stat().st_size < max(frame, 1):
        raise HeartlockError(f"It holds no signal: {data_file.name} is empty.")

    files = {"data_fname": str(data_file.resolve()), "marker_fname": False}
    raw = mne.io.read_raw_brainvision(path, overrides=files, verbose="error")
    sfreq, n_times = raw.info["sfreq"], raw.n_times
    said = mne.read_annotations(marker_file, sfreq) if marker_file else mne.Annotations([], [], [])
    markers = marker_table("markers", said.onset, said.description, said.duration)
    # The recording was paused at each later segment, so no filter or heartbeat may span it.
    segments = markers["text"].str.startswith("New Segment")
    markers.loc[segments, ["text", "duration"]] = GAP, 1 / sfreq
    beyond = markers["onset"] > n_times / sfreq
    markers = markers[~(segments & (markers["onset"] == 0)) & ~beyond]

    notes = []
    short = n_times < int(fields.get("DataPoints", 0)) or data_file.stat().st_size % max(frame, 1)
    if short and fields.get("DataOrientation") == "VECTORIZED":
        raise HeartlockError(
            f"{data_file.name} is cut short. It stores one channel after another, so its last "
            "channels are gone. Copy it again."
        )
    if short or beyond.any():
        notes.append(
            f"The file is cut short: it holds {n_times / sfreq:g} s, "
            f"and {beyond.sum()} later markers are left out."
        )
    if marker_file is None:
        notes.append("Its marker file is missing, so it has no events.")

    channels = []
    for number, name in enumerate(raw.ch_names, 1):
        unit = [*fields[f"Ch{number}"].split(","), "", "", ""][3]
        channels.append(SentChannel(label=name, unit=plain_micro(unit) or "µV"))
    read: Callable[[int, int], NDArray[Any]]
    if frame and fields["DataFormat"] == "BINARY" and fields["DataOrientation"] == "MULTIPLEXED":
        # This is how the dataset stores samples too. Through MNE it would take four times as long.
        resolutions = np.array([channel["cal"] for channel in raw.info["chs"]], np.float32)
        read = partial(_read_frames, data_file, stored, resolutions)
    else:
        scales = np.array([channel["range"] for channel in raw.info["chs"]])
        read = partial(read_mne, raw, scales, slice(None))
    return Source(data_file, tuple(channels), sfreq, n_times, read, [markers], notes)


def _read_frames(
    file: Path, stored: np.dtype[Any], resolutions: Singles, start: int, stop: int
) -> NDArray[Any]:
    return np.asarray(read_rows(file, stored, len(resolutions), start, stop) * resolutions)


def _companion(header: Path, stated: str, suffixes: tuple[str, ...]) -> Path | None:
    """People rename the three files without editing the header, so its own stem comes first."""
    candidates = [*(header.with_suffix(suffix) for suffix in suffixes), header.parent / stated]
    if Path(stated).stem == header.stem:
        candidates.reverse()
    return next((file for file in candidates if file.is_file()), None)
