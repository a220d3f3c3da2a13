"""Lasting changes of lateness, however small, before anything is known of their cause."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing, grey_opening, median_filter, uniform_filter1d

from heartlock.arrays import Floats, Ints

# ``pause_s`` is how long a step took. One that ``wavers`` is followed by ticks from the level that
# it left, which no loss can be.
STEP = np.dtype([("time", "f8"), ("size_s", "f8"), ("pause_s", "f8"), ("wavers", "?")])
Steps = NDArray[np.void]
NO_STEPS: Steps = np.empty(0, STEP)

# Half of this is less than a break takes to settle, so a wrap is known first.
LASTING_S = 0.35
FINEST_S = 0.001
RECALLED_S = 5.0
REMEMBERED = 200


@dataclass(frozen=True)
class Stairs:
    level: Floats
    """Each tick's lateness without its jitter, or whatever is soon over."""
    treads: Ints
    """How many steps lie before each tick."""
    steps: Steps


def find_stairs(late: Floats, times: Floats, half: int, jitter: float) -> Stairs:
    """What lasts is what outlasts ``half`` ticks either way."""
    width = 2 * half + 1
    median = np.pad(median_filter(late, width)[half:-half], half + width, "edge")
    level = grey_closing(grey_opening(median, width), width)[width:-width]
    rises = np.diff(level, prepend=level[0])
    creep = uniform_filter1d(rises, half | 1, mode="constant")
    usual = np.median(creep)
    moving = np.abs(creep - usual) * (half | 1) > max(FINEST_S, 2.5 * jitter)
    runs = np.flatnonzero(np.diff(moving, prepend=False, append=False)).reshape(-1, 2)
    steps, treads = np.zeros(len(runs), STEP), np.zeros(len(late), int)
    for n, (first, stop) in enumerate(runs):
        old, new = level[max(0, first - 1)], level[stop - 1]
        at = first + np.argmax(rises[first:stop] * (new - old))
        level[first:at], level[at:stop], treads[at] = old, new, 1
        # Where ticks waver, a median lies at the edge of its level. The ticks themselves do not.
        around = np.arange(max(0, first - half), min(stop + half, len(late)))
        near = late[around] - usual * (around - at)
        old, new = (
            np.append(near[np.abs(near - side) < abs(new - old) / 2], side).mean()
            for side in (old, new)
        )
        back = np.abs(late[at:][: 8 * half] - old) < abs(new - old) / 3
        steps[n] = times[at], new - old, times[stop - 1] - times[first], back.any()
    return Stairs(level, np.cumsum(treads), steps)


def joined(earlier: Steps, found: Steps, since: float) -> Steps:
    """All the steps so far, of which the first stands for the start.

    ``found`` are those among the ticks ``since`` a time, whose first few show them less well.
    """
    if not len(earlier) or earlier["time"][0] >= since:
        return np.concatenate([np.array([(since, np.inf, 0.0, False)], STEP), found])
    since += RECALLED_S
    kept = earlier[: max(1, np.searchsorted(earlier["time"], since))][-REMEMBERED:].copy()
    kept["size_s"][0] = np.inf
    return np.concatenate([kept, found[found["time"] >= since]])
