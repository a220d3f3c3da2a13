"""Where stamps and the count of samples part ways.

Lateness is a tick's stamp less the time that its sample's number implies. Jitter scatters it, and a
stalled connector raises it until the backlog is read. Only lost samples or a jump of the clock move
it for good.
"""

import numpy as np
from scipy.ndimage import minimum_filter1d, percentile_filter

from heartlock.arrays import Bools, Floats
from heartlock.online.clock.ticks import Ticks

SETTLE_S = 0.2
LONGEST_CHUNK_S = 0.06
SMALL_STEP_WINDOW_S = 5.0
# A busy PC delays its stamps by a millisecond or two for seconds on end, with nothing lost.
SMALLEST_STEP_S = 0.003


def lateness(ticks: Ticks, sfreq: float) -> Floats:
    return np.asarray(ticks["stamp"] - ticks["index"] / sfreq)


def jitter_of(late: Floats) -> float:
    """The standard deviation of lateness from tick to tick, unmoved by steps and stalls."""
    steps = np.diff(late)
    return float(np.median(np.abs(steps - np.median(steps))) / 0.954) if len(steps) > 1 else 0.0


def find_breaks(ticks: Ticks, sfreq: float) -> tuple[list[int], Bools]:
    """The ticks that start a new segment, and which ticks are prompt enough to be fitted."""
    late = lateness(ticks, sfreq)
    jitter = jitter_of(late)
    # Stamps with no jitter come from hardware, and show the loss of a single sample.
    margin = max(0.75 / sfreq, 6 * jitter, min(0.01, 1000 * jitter))
    spacing_s = np.median(np.diff(ticks["index"])) / sfreq if len(ticks) > 1 else 1.0
    ahead = max(4, round(SETTLE_S / spacing_s))
    backward = np.flatnonzero(np.diff(ticks["stamp"]) < -margin - LONGEST_CHUNK_S) + 1
    prompt = np.ones(len(ticks), bool)
    starts: list[int] = []
    for first, stop in zip([0, *backward], [*backward, len(ticks)], strict=True):
        part, sound = late[first:stop], prompt[first:stop]
        floor = minimum_filter1d(part, ahead, mode="nearest", origin=-(ahead // 2))
        sound &= part - floor <= margin
        kept = np.flatnonzero(sound)
        rises = kept[:-1][floor[kept[1:]] - part[kept[:-1]] > margin] + 1
        # With few prompt ticks after it, a rise may yet turn out to be a stall.
        recent = len(kept) - np.searchsorted(kept, rises) < ahead
        if recent.any():
            sound[rises[recent][0] :], rises = False, rises[~recent]
        for start, end in zip([0, *rises], [*rises, len(part)], strict=True):
            kept = first + start + np.flatnonzero(sound[start:end])
            window = min(round(SMALL_STEP_WINDOW_S / spacing_s), len(kept) // 3)
            small = _small_steps(late[kept], window, jitter, max(SMALLEST_STEP_S, 1.5 / sfreq))
            starts += [first + start, *kept[small]]
    return [int(start) for start in starts[1:]], prompt


def _small_steps(late: Floats, window: int, jitter: float, smallest: float) -> list[int]:
    """Steps hidden in the jitter: a low quantile, which load hardly moves, before and after."""
    if window < 10:
        return []
    late = late.copy()
    found: list[int] = []
    threshold = max(smallest, 14 * jitter / np.sqrt(window))
    while len(found) < len(late) / window:
        level = percentile_filter(late, 20, window, origin=-(window // 2))[: 1 - window]
        change = level[window:] - level[:-window]
        at = int(np.argmax(np.abs(change)))
        wander = 9 * np.median(np.abs(change)) if len(change) > 10 * window else 0.0
        if abs(change[at]) <= max(threshold, wander):
            break
        around = late[at : at + 2 * window]
        before, after = np.median(around[: window // 2]), np.median(around[-window // 2 :])
        split = int(np.argmin(np.cumsum(np.abs(around - before) - np.abs(around - after)))) + 1
        if split == len(around) or at + split in found:
            break
        left, right = late[max(0, at + split - window) : at + split], late[at + split :][:window]
        step = np.percentile(right, 20) - np.percentile(left, 20)
        if abs(step) < threshold / 2:
            break
        found.append(at + split)
        late[at + split :] -= step
    return sorted(found)
