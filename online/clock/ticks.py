"""The stamps that carry information.

A connector reads its clock once per chunk, and LSL counts the other stamps back from that one at
the nominal rate. So the fit uses one stamp from each chunk, which we call a tick.
"""

import numpy as np
from numpy.typing import NDArray

from heartlock.arrays import Floats

# ``stamp`` is moved to the recorder's clock, and corrected; ``sent`` stays as it came.
TICK = np.dtype(
    [("index", "i8"), ("stamp", "f8"), ("sent", "f8"), ("arrival", "f8"), ("ends_chunk", "?")]
)
Ticks = NDArray[np.void]

BLOCK = 2**20
CLOSEST_S = 0.004
# Stamps from a hardware clock show no chunks, so they are also taken at this spacing.
SPACING_S = 0.05
ROUNDING_S = 2e-6


def find_ticks(stamps: Floats, pulls: Floats, sfreq: float, first: int = 0) -> Ticks:
    """The ticks among ``stamps``, of which the first is that of sample ``first``.

    ``pulls`` has a row for each read of the inlet: the count of samples so far, and the time.
    """
    blocks = [np.empty(0, TICK)]
    for start in range(0, len(stamps), BLOCK):
        block = np.asarray(stamps[start : start + BLOCK + 1])
        index = first + start + np.arange(len(block))
        with np.errstate(invalid="ignore"):
            ends = np.flatnonzero(np.abs(np.diff(block) - 1 / sfreq) > ROUNDING_S)
        ends = ends[np.unique(index[ends] // (CLOSEST_S * sfreq), return_index=True)[1]]
        if start + BLOCK >= len(stamps):
            ends = np.append(ends, len(block) - 1)
        spaced = np.flatnonzero(index[:BLOCK] % max(1, round(SPACING_S * sfreq)) == 0)
        chosen = np.union1d(ends, spaced)
        chosen = chosen[np.isfinite(block[chosen])]
        ticks = np.empty(len(chosen), TICK)
        ticks["index"] = index[chosen]
        ticks["stamp"] = ticks["sent"] = block[chosen]
        pull = np.searchsorted(pulls[:, 0], ticks["index"], side="right")
        ticks["arrival"] = pulls[np.minimum(pull, len(pulls) - 1), 1]
        ticks["ends_chunk"] = np.isin(chosen, ends)
        blocks.append(ticks)
    return np.concatenate(blocks)


def informative(ticks: Ticks, sfreq: float) -> Ticks:
    """A copy of the chunks' own ticks where stamps come in chunks, and otherwise of all."""
    ends, second = ticks["ends_chunk"], ticks["index"] // sfreq
    seconds, chunked_seconds = (1 + np.count_nonzero(np.diff(s)) for s in (second, second[ends]))
    return ticks[ends] if ends.sum() >= 4 and chunked_seconds > seconds / 2 else ticks.copy()
