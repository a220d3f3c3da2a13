"""Reading a journal back, however its writing ended."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from heartlock.arrays import Floats
from heartlock.errors import HeartlockError
from heartlock.online.dataset.journal.format import (
    ENTRY,
    RECORDER_LOGS,
    TASK_LOG,
    VERSION,
    Connection,
    Entry,
    Found,
    Marked,
    Offset,
    Opening,
    Remark,
)
from heartlock.online.dataset.markers import Marker
from heartlock.online.reports import TagReport


@dataclass(frozen=True)
class Part:
    """The samples of one connection."""

    folder: Path
    connection: Connection
    offsets: Floats

    def path(self, kind: str) -> Path:
        return self.folder / f"{self.connection.name}.{kind}"

    def stamps_and_pulls(self) -> tuple[Floats, Floats]:
        """For the samples that reached the disk whole."""
        if not all(self.path(kind).exists() for kind in ("samples", "stamps", "pulls")):
            # A power cut can undo the making of a file.
            return np.empty(0), np.empty((0, 2))
        stream = self.connection.layout.stream
        row = len(stream.channels) * np.dtype(stream.dtype).itemsize
        count = min(
            self.path("samples").stat().st_size // row, self.path("stamps").stat().st_size // 8
        )
        pulls = np.fromfile(self.path("pulls"), "<f8")
        pulls = pulls[: len(pulls) // 2 * 2].reshape(-1, 2)
        pulls = pulls[pulls[:, 0] > 0]
        if not count or not len(pulls):
            return np.empty(0), pulls
        stamps = np.memmap(self.path("stamps"), "<f8", "r", shape=(count,))
        # After a power cut a file may have its new length, and zeros where the data would be.
        written = stamps[::-1] != 0
        return stamps[: count - int(np.argmax(written)) if written.any() else 0], pulls

    def samples(self, start: int, stop: int) -> NDArray[Any]:
        stream = self.connection.layout.stream
        width, dtype = len(stream.channels), np.dtype(stream.dtype)
        values = (stop - start) * width
        flat = np.fromfile(
            self.path("samples"), dtype, values, offset=start * width * dtype.itemsize
        )
        return flat.reshape(-1, width)


@dataclass
class Connections:
    """The streams that were opened, and the measurements of their clocks."""

    folder: Path
    opened: list[Connection] = field(default_factory=list)
    offsets: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Connection):
            self.opened.append(entry)
        elif isinstance(entry, Offset):
            self.offsets.setdefault(entry.of, []).append((entry.sender_time, entry.offset))

    def measured(self, of: str) -> Floats:
        """Rows of the sender's time and the offset, in the order of their measurement."""
        return np.array(self.offsets.get(of, ()), float).reshape(-1, 2)

    def parts(self, source: str) -> list[Part]:
        return [
            Part(self.folder, connection, self.measured(connection.name))
            for connection in self.opened
            if connection.source == source
        ]


@dataclass
class Journal:
    """All that the task's and the recorders' logs say of one run."""

    opening: Opening
    streams: Connections
    markers: dict[int, Marker] = field(default_factory=dict)
    """By number. Those that LSL lost are here too, from the task's own log."""
    recorded: set[int] = field(default_factory=set)
    """The numbers of those that a recorder wrote."""
    tags: dict[int, TagReport] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    def ordered_markers(self) -> list[Marker]:
        return [self.markers[number] for number in sorted(self.markers)]

    def trials(self) -> list[Marker]:
        return [marker for marker in self.ordered_markers() if marker.kind == "trial"]

    def ending(self) -> Marker | None:
        return next((marker for marker in self.markers.values() if marker.kind == "end"), None)


def read_journal(folder: Path) -> Journal | None:
    """None if not even the first line reached the disk."""
    journal = None
    for path in [*sorted(folder.glob(RECORDER_LOGS)), *folder.glob(TASK_LOG)]:
        for entry in read_entries(path):
            if isinstance(entry, Opening):
                journal = journal or Journal(entry, Connections(folder))
                if entry.header.token != journal.opening.header.token:
                    raise HeartlockError(f"{path} is of another run than the files beside it.")
            elif journal is not None:
                _add(journal, entry)
        if journal is not None and path.name != TASK_LOG:
            journal.recorded = set(journal.markers)
    return journal


def _add(journal: Journal, entry: Entry) -> None:
    match entry:
        case Marked(marker=marker):
            journal.markers.setdefault(marker.number, marker)
        case Found(report=TagReport() as tag):
            journal.tags.setdefault(tag.number, tag)
        case Remark():
            journal.remarks.append(entry)
        case _:
            journal.streams.add(entry)


def read_entries(path: Path) -> Iterator[Entry]:
    with path.open("rb") as file:
        with suppress(ValueError):
            if json.loads(file.readline()).get("format_version", VERSION) > VERSION:
                raise HeartlockError(f"{path} is from a later heartlock. Upgrade to read it.")
        file.seek(0)
        for line in file:
            # A crash may tear the last line.
            with suppress(ValidationError):
                yield ENTRY.validate_json(line)
