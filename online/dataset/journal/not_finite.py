"""Finding NaN and infinite samples, which are kept and marked."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from heartlock.online.dataset.events import NOT_FINITE
from heartlock.online.dataset.journal.placing import bad_row
from heartlock.online.dataset.journal.timeline import Timeline


def never_finite(eeg: Timeline) -> tuple[str, ...]:
    """The channels without a single number. They are bad, and spoil no stretch of the others."""
    dead = np.ones(len(eeg.layout.names), bool)
    for block in eeg.blocks(np.nan):
        dead &= ~np.isfinite(block).any(axis=0)
        if not dead.any():
            break
    return tuple(np.array(eeg.layout.names)[dead].tolist())


def not_finite_rows(eeg: Timeline, bads: tuple[str, ...]) -> Iterator[pd.DataFrame]:
    """A row for each stretch in which another channel is not finite."""
    sfreq, bad = eeg.clock.sfreq, np.isin(eeg.layout.names, bads)
    spoilt = [~(np.isfinite(block) | bad).all(axis=1) for block in eeg.blocks()]
    edges = np.flatnonzero(np.diff(np.concatenate([[False], *spoilt, [False]]))).reshape(-1, 2)
    # Stretches less than a second apart are one.
    apart = np.flatnonzero(edges[1:, 0] - edges[:-1, 1] > sfreq) + 1
    for group in np.split(edges, apart) if len(edges) else ():
        yield bad_row(NOT_FINITE, group[0, 0] / sfreq, (group[-1, 1] - group[0, 0]) / sfreq)
