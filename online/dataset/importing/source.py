"""A recording as another program saved it, before anything is made of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from heartlock.online.dataset.signal import BLOCK_VALUES, Physio
from heartlock.online.rig.channels import SentChannel


@dataclass
class Source:
    """What each format's reader returns."""

    data_file: Path
    channels: tuple[SentChannel, ...]
    sfreq: float
    n_times: int
    read: Callable[[int, int], NDArray[Any]]
    """Samples ``start`` to ``stop`` by channels, each in its stated unit."""
    markers: list[pd.DataFrame]
    """As ``marker_table`` makes them."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of the file, such as that it is cut short."""
    private: list[str] = field(default_factory=list)
    """Names, dates of birth and hosts that its header gives."""
    physio: Physio | None = None
    always_finite: bool = False
    """The format stores integers, so there is no need to look for NaN."""

    def spans(self) -> Iterator[tuple[int, int]]:
        """The whole recording, in stretches that are small enough to read."""
        step = max(1, BLOCK_VALUES // len(self.channels))
        for start in range(0, self.n_times, step):
            yield start, min(start + step, self.n_times)


def marker_table(
    source: str, onsets: ArrayLike, texts: Iterable[str], durations: ArrayLike = 0.0
) -> pd.DataFrame:
    """The markers of one stream or channel, in seconds from the first sample."""
    table = pd.DataFrame({"onset": np.asarray(onsets, float), "duration": durations})
    return table.assign(text=pd.Series(list(texts), dtype=str), marker_source=source)
