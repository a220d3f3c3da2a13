"""The markers that lie in the samples: triggers, pauses, and values that are no numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from heartlock.arrays import Floats, Ints
from heartlock.errors import HeartlockError
from heartlock.online.dataset.events import GAP, NOT_FINITE
from heartlock.online.dataset.importing.channels import Channels
from heartlock.online.dataset.importing.source import LIMITS, Source, marker_table

# BioSemi raises this bit of its status word where saving begins, or goes on after a pause.
_NEW_EPOCH = 1 << 16


class _Changes:
    """A series of whole numbers, kept as its first value and each change."""

    def __init__(self, refusal: str) -> None:
        self._refusal, self._count = refusal, 0
        self._parts = [np.empty((2, 0), np.int64)]

    def add(self, samples: Ints, values: Ints) -> None:
        last = self._parts[-1][1, -1:] if self._count else ~values[:1]
        if (changed := np.diff(values, prepend=last) != 0).any():
            self._parts.append(np.array([samples[changed], values[changed]]))
            self._count += changed.sum()
        # A marker is two changes.
        if self._count > 2 * LIMITS["markers"]:
            raise HeartlockError(self._refusal.format(f"{LIMITS['markers']:,}"))

    def all(self) -> Ints:
        """The samples, and the values."""
        return np.concatenate(self._parts, axis=1)


def scan(source: Source, channels: Channels, description: str) -> Iterator[pd.DataFrame]:
    triggers = [n for n, kind in enumerate(channels.types) if kind == "stim"]
    if not triggers and source.read_some:
        return
    gaps = pd.concat(table[table["text"] == GAP] for table in source.markers).sort_values("onset")
    edges = np.rint(gaps[["onset", "duration"]].cumsum(axis=1).to_numpy().ravel() * source.sfreq)
    broken = _Changes("It has over {} stretches of NaN or infinite values, which is the limit.")
    noisy = (
        "A trigger channel gives over {} markers, which is the limit. If it holds no triggers, "
        "name it under misc in a --mapping."
    )
    levels = [_Changes(noisy) for _ in triggers]
    for span in source.spans(description):
        block = source.read_some(triggers, *span) if source.read_some else source.read(*span)
        samples = np.arange(*span)
        broken.add(samples, (~np.isfinite(block.sum(axis=1))).astype(np.int64))
        received = np.searchsorted(edges, samples, side="right") % 2 == 0
        values = (block if source.read_some else block[:, triggers])[received]
        # A file's scaling leaves a code a little off its whole number, either way.
        whole = np.rint(np.nan_to_num(values, posinf=0, neginf=0)).astype(np.int64)
        for level, column in zip(levels, whole.T, strict=True):
            level.add(samples[received], column)

    samples, values = broken.all()
    starts, lengths = samples[values > 0], np.diff(samples, append=source.n_times)[values > 0]
    if len(starts):
        source.notes.append(f"NaN or infinite values are stored as 0, and marked {NOT_FINITE}.")
        yield _stretches(NOT_FINITE, starts / source.sfreq, lengths / source.sfreq)
    for channel, level in zip(triggers, levels, strict=True):
        samples, values = level.all()
        onsets = samples[1:] / source.sfreq
        if channel == source.status and (resumed := np.diff(values & _NEW_EPOCH) > 0).any():
            source.notes.append(f"It was paused {resumed.sum()} time(s), marked {GAP}.")
            yield _stretches(GAP, onsets[resumed], 1 / source.sfreq)
        # The bits above 16 are BioSemi's status, and unconnected lines above 8 float high.
        codes = np.where(values == -1, 0, values) & 0xFFFF
        codes &= ~(np.bitwise_and.reduce(codes) & 0xFF00)
        changed = np.diff(codes) != 0
        yield marker_table(channels.names[channel], onsets[changed], codes[1:][changed].astype(str))


def _stretches(name: str, onsets: Floats, durations: ArrayLike) -> pd.DataFrame:
    return marker_table("samples", onsets, [name] * len(onsets), durations)
