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
# It also delays a few in a row by this much. The less is allowed where a lost chunk is as short.
BUSY_S = (0.006, 0.01)
# Connectors poll at least this often; a Windows timer ticks every 15.6 ms.
LONGEST_POLL_S = 0.02
# Between two crystals.
MOST_DRIFT = 2e-4
# Breaks closer together than this are taken for parts of one accident.
APART_S = 10.0


def lateness(ticks: Ticks, sfreq: float) -> Floats:
    return np.asarray(ticks["stamp"] - ticks["index"] / sfreq)


def jitter_of(late: Floats) -> float:
    """The standard deviation of lateness from tick to tick, unmoved by steps and stalls."""
    steps = np.diff(late)
    return float(np.median(np.abs(steps - np.median(steps))) / 0.954) if len(steps) > 1 else 0.0


def smallest_loss_s(ticks: Ticks, sfreq: float) -> float:
    """Samples are lost by the block, so a smaller rise of jittered stamps is one of latency."""
    if len(ticks) < 2 or not ticks["ends_chunk"].all() or jitter_of(lateness(ticks, sfreq)) < 1e-5:
        return 0.0
    return min(LONGEST_POLL_S, 0.75 * block_s(ticks, sfreq))


def block_s(ticks: Ticks, sfreq: float) -> float:
    """The shortest chunk: a connector may join several blocks into most. The last may be cut."""
    sizes = np.diff(ticks["index"])
    return float(np.min(sizes[:-1], initial=sizes.max())) / sfreq


def _sawtooth(late: Floats, jitter: float, spacing_s: float) -> tuple[float, int]:
    """The height of a sawtooth in lateness, and about its period in ticks; zeros if there is none.

    A poll that beats against the hardware's blocks makes one, and its teeth are as steep as a loss.
    Losses only ever raise lateness, and a wrong rate moves it evenly. A sawtooth does neither: over
    half its period, lateness falls about as often as it rises.
    """
    lags = np.unique(np.geomspace(1, max(1, len(late) // 3), 24).astype(int))
    heights = np.zeros(len(lags))
    for n, lag in enumerate(lags[lags < len(late)]):
        changes = np.sort((late[lag:] - late[:-lag])[:: 1 + len(late) // 1000])
        low, high = changes[len(changes) // 4], changes[-1 - len(changes) // 4]
        if high - low < LONGEST_POLL_S:
            heights[n] = min(high - low, 4 * (min(-low, high) - MOST_DRIFT * lag * spacing_s))
    if heights.max() <= 4 * jitter:
        return 0.0, 0
    return float(heights.max()), 4 * int(lags[np.argmax(heights > heights.max() / 2)])


def find_breaks(ticks: Ticks, sfreq: float) -> tuple[list[int], Bools]:
    """The ticks that start a new segment, and which ticks are prompt enough to be fitted."""
    late = lateness(ticks, sfreq)
    jitter = jitter_of(late)
    spacing_s = np.median(np.diff(ticks["index"])) / sfreq if len(ticks) > 1 else 1.0
    tooth, period = _sawtooth(late, jitter, spacing_s)
    # Stamps with no jitter come from hardware, and show the loss of a single sample.
    busy = min(max(np.clip(0.6 * spacing_s, *BUSY_S), 1.5 / sfreq), 1000 * jitter)
    margin = max(0.75 / sfreq, 6 * jitter + 1.25 * tooth, busy)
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
            uneven = tooth * min(1.25, period / max(1, window))
            smallest = max(SMALLEST_STEP_S, 1.5 / sfreq, uneven)
            small = _small_steps(late[kept], window, jitter, smallest)
            starts += [first + start, *kept[small]]
    return np.unique(np.array(starts[1:], int)).tolist(), prompt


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
        # Judged by the falls alone, or losses would hide each other.
        wander = -9 * np.percentile(change, 25) if len(change) > 10 * window else 0.0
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
