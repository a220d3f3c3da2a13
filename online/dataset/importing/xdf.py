"""XDF files, as LabRecorder writes them."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyxdf
from numpy.typing import NDArray

from heartlock.arrays import Floats
from heartlock.errors import HeartlockError
from heartlock.online.dataset.importing.channels import channel_type, microvolts_in, position_of
from heartlock.online.dataset.importing.grid import Grid, place_samples
from heartlock.online.dataset.importing.mapping import Mapping
from heartlock.online.dataset.importing.privacy import is_personal
from heartlock.online.dataset.importing.source import Source, read_rows
from heartlock.online.dataset.signal import Physio
from heartlock.online.rig.channels import SentChannel, count_factor


@dataclass(frozen=True)
class _Stream:
    number: int
    name: str
    type: str
    sfreq: float
    channels: tuple[SentChannel, ...]
    stamps: Floats
    """On the recording computer's clock."""
    offsets: Floats
    """Rows of a time on that clock, and what was added to the sender's to make it."""
    texts: list[str] | None
    """None for a signal, whose samples are in ``file``."""
    file: Path
    dtype: np.dtype[Any]

    def read(self, start: int, stop: int) -> NDArray[Any]:
        return read_rows(self.file, self.dtype, len(self.channels), start, stop)

    def __str__(self) -> str:
        return f"{self.name!r} (stream {self.number}, {len(self.stamps)} samples)"


def read_xdf(path: Path, mapping: Mapping, scratch: Path) -> Source:
    """The EEG stream, with every marker stream and any ECG stream on its axis.

    Samples wait in ``scratch``, since a long recording does not fit in memory twice.
    """
    loaded, notes = _load(path, scratch)
    streams = [_stream(stream, scratch) for stream in loaded]
    signals = [stream for stream in streams if stream.texts is None and len(stream.stamps) > 1]
    main = _main_stream(streams, signals, mapping)
    grid = place_samples(main.stamps, main.sfreq, main.offsets)
    markers = [
        grid.markers(stream.name, stream.stamps, stream.texts) for stream in streams if stream.texts
    ]
    others = [stream for stream in signals if stream is not main]
    ecg_stream, physio = _separate_ecg(main, others, grid, mapping)
    left_out = [s for s in streams if not s.texts and s is not main and s is not ecg_stream]
    if left_out:
        notes.append(f"Left out: {', '.join(map(str, left_out))}.")
    return Source(
        path,
        main.channels,
        main.sfreq,
        grid.n_times,
        lambda start, stop: grid.spread(main.read, len(main.channels), start, stop),
        [*markers, grid.faults],
        notes + grid.notes,
        [word for stream in loaded for word in _private(stream["info"])],
        physio,
    )


def _load(path: Path, scratch: Path) -> tuple[list[dict[str, Any]], list[str]]:
    def spill(values: Any, stamps: Floats, header: Any, number: int) -> tuple[Any, Floats, Any]:
        if _is_signal(header["info"]):
            with (scratch / str(number)).open("ab") as file:
                file.write(values.data)
            values = np.empty((len(values), 0), values.dtype)
        return values, stamps, header

    with path.open("rb") as file, _logged_errors() as errors:
        if file.read(4) != b"XDF:":
            raise HeartlockError("It is no XDF file.")
        size = path.stat().st_size
        whole = _whole_chunks(file, size)
        readable = io.BufferedReader(_Beginning(file, whole), 2**20)
        streams, _ = pyxdf.load_xdf(readable, on_chunk=spill, dejitter_timestamps=False)
    notes = []
    if whole < size or any("footer" not in stream for stream in streams):
        notes.append("The file is cut short, or was never closed. What it holds is imported.")
    if errors:
        notes.append("Part of the file is damaged, and is skipped.")
    return streams, notes


def _whole_chunks(file: BinaryIO, size: int) -> int:
    """Where the last whole chunk ends. pyxdf would fill a torn sample from the one before it."""
    size = _before_padding(file, size)
    end = 4
    while end < size:
        file.seek(end)
        width = file.read(1)[0]
        if width not in (1, 4, 8):
            return size  # damage, beyond which pyxdf can find its way
        following = end + 1 + width + int.from_bytes(file.read(width), "little")
        if following > size:
            return end if size - end < 2**26 else size
        end = following
    return end


def _before_padding(file: BinaryIO, size: int) -> int:
    """A power cut can leave zeros in place of a file's end, which would be read as samples."""
    end = size
    while end:
        start = file.seek(max(0, end - 2**16))
        end = start + len(file.read(end - start).rstrip(b"\0"))
        if end > start:
            break
    # A few zeros may just be the last value.
    return end if size - end >= 512 else size


class _Beginning(io.RawIOBase):
    """The first ``size`` bytes of a file."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size = file, size
        file.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(max(0, min(len(buffer), self._size - self._file.tell())))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _logged_errors() -> Iterator[list[logging.LogRecord]]:
    """Keep pyxdf quiet, and gather its errors: its log is its only way to report damage."""
    errors: list[logging.LogRecord] = []

    def gather(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record)
        return False

    logger = logging.getLogger("pyxdf.pyxdf")
    logger.addFilter(gather)
    try:
        yield errors
    finally:
        logger.removeFilter(gather)


def _children(element: Any, *tags: str) -> list[Any]:
    """The elements at a path in pyxdf's nested lists and dicts."""
    found = [element]
    for tag in tags:
        found = [child for e in found if isinstance(e, dict) for child in e.get(tag, ())]
    return found


def _text(element: Any, *tags: str) -> str:
    return next((text.strip() for text in _children(element, *tags) if isinstance(text, str)), "")


def _is_signal(info: dict[str, Any]) -> bool:
    return _text(info, "channel_format") != "string" and float(_text(info, "nominal_srate")) > 0


def _stream(loaded: dict[str, Any], scratch: Path) -> _Stream:
    info, values = loaded["info"], loaded["time_series"]
    count, kind = int(_text(info, "channel_count")), _text(info, "type")
    described = [*_children(info, "desc", "channels", "channel"), *[None] * count][:count]
    channels = tuple(
        SentChannel(
            label=_text(channel, "label") or f"Ch{number}",
            type=_text(channel, "type") or kind,
            unit=_text(channel, "unit"),
            factor=count_factor(_text(channel, "scaling_factor"), _text(info, "channel_format")),
        )
        for number, channel in enumerate(described, 1)
    )
    offsets = loaded["clock_values"]
    texts = None if _is_signal(info) else [" ".join(map(str, sample)) for sample in values]
    return _Stream(
        info["stream_id"],
        _text(info, "name"),
        kind,
        float(_text(info, "nominal_srate")),
        channels,
        loaded["time_stamps"],
        np.column_stack([np.add(loaded["clock_times"], offsets), offsets]),
        texts,
        scratch / str(info["stream_id"]),
        getattr(values, "dtype", np.dtype(object)),
    )


def _private(info: dict[str, Any]) -> list[str]:
    people = [*_children(info, "desc", "subject"), *_children(info, "desc", "participant")]
    details = [
        _text(p, tag) for p in people if isinstance(p, dict) for tag in p if is_personal(tag)
    ]
    return [_text(info, "hostname"), *details, *(word for d in details for word in d.split())]


def _main_stream(streams: list[_Stream], signals: list[_Stream], mapping: Mapping) -> _Stream:
    listed = ", ".join(map(str, streams)) or "none"
    if not signals:
        raise HeartlockError(f"It holds no signal. Its streams are: {listed}.")
    if mapping.stream is None:
        chosen = [stream for stream in signals if stream.type.lower() == "eeg"]
        if not chosen and any(stream.type.lower() == "eeg" for stream in streams):
            raise HeartlockError(f"Its EEG stream holds no signal. Its streams are: {listed}.")
        chosen = chosen or signals
    else:
        chosen = [s for s in signals if str(mapping.stream) in (s.name, str(s.number))]
    if len(chosen) != 1:
        raise HeartlockError(
            'Say in a --mapping which stream is the EEG, as stream = "NAME" or stream = NUMBER. '
            f"The signals are: {', '.join(map(str, signals))}."
        )
    return chosen[0]


def _separate_ecg(
    main: _Stream, others: list[_Stream], grid: Grid, mapping: Mapping
) -> tuple[_Stream | None, Physio | None]:
    """The ECG of a second device, unless the EEG amplifier has the lead itself."""
    for stream in (main, *others):
        labels = [channel.label for channel in stream.channels]
        named = [position_of(name, labels, mapping) for name in mapping.ecg]
        typed = [n for n, channel in enumerate(stream.channels) if channel_type(channel) == "ecg"]
        lead = [n for n in named if n is not None] if mapping.ecg else typed[:1]
        if not lead or len(lead) < len(mapping.ecg):
            continue
        if stream is main:
            break
        own = place_samples(stream.stamps, stream.sfreq, stream.offsets)
        values = own.spread(stream.read, len(labels), 0, own.n_times, np.nan)[:, lead]
        sent = [stream.channels[n] for n in lead]
        values = values * [(microvolts_in(each.unit) or 1) * each.factor for each in sent]
        onsets = grid.onsets(own.times(np.arange(own.n_times, dtype=float)))
        return stream, Physio(onsets, values @ np.array([1, -1])[: len(lead)], stream.sfreq)
    return None, None
