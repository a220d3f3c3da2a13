"""The slow sawtooth of a connector that polls on a timer.

A chunk is stamped at the first poll after it is ready. If it lasts nearly a whole number of polls
(or a few chunks together do), the stamps keep the timer's pace and not the amplifier's. Their error
creeps from half a tooth early to half a tooth late, or back, until a poll is skipped or saved: a
wrap. Only there is the error known, so it is drawn as a line from wrap to wrap.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from heartlock.arrays import Floats
from heartlock.online.clock.breaks import LONGEST_POLL_S, MOST_DRIFT, SMALLEST_STEP_S, block_s
from heartlock.online.clock.steps import (
    LASTING_S,
    NO_STEPS,
    RECALLED_S,
    Stairs,
    Steps,
    find_stairs,
    joined,
)
from heartlock.online.clock.ticks import Ticks
from heartlock.online.clock.timers import LEAST_DOUBT_S, LONGEST_CYCLE, QUICK_S, timers_in_step

HIGHEST_S = 1.1 * LONGEST_POLL_S
# How far the temperature moves a crystal's rate between two wraps.
WANDER = 2e-6


@dataclass(frozen=True)
class Teeth:
    error_s: Floats
    """To take off each tick's stamp."""
    doubt_s: Floats
    """How far off each may be after that."""
    steps: Steps
    height_s: float = 0.0
    shown: bool = False
    """Whether the stamps show the teeth. A short recording may only fail to rule them out."""


def find_teeth(ticks: Ticks, sfreq: float, earlier: Steps = NO_STEPS) -> Teeth:
    """``earlier`` holds what an earlier call found, back to before these ticks."""
    error, doubt = np.zeros((2, len(ticks)))
    # The timer runs by the sender's clock. Arrivals run on through losses and jumps alike.
    seconds = ticks["index"] / sfreq
    raw = ticks["sent"] - ticks["sent"][0] - seconds
    times = np.maximum.accumulate(ticks["arrival"]) + 1e-6 * seconds
    kept = np.flatnonzero(raw - minimum_filter1d(raw, 5, mode="nearest", origin=-2) < HIGHEST_S)
    if len(kept) < 4 * LONGEST_CYCLE or not ticks["ends_chunk"].all():
        return Teeth(error, doubt, earlier)
    seconds, raw, off = seconds[kept], raw[kept], raw
    chunk_s = float(np.percentile(np.diff(seconds), 10, method="lower"))
    cycle, creep, noise = _cycle(raw, seconds)
    late = np.convolve(np.pad(raw, (cycle - 1, 0), "reflect"), np.ones(cycle), "valid") / cycle
    half = min(max(4, cycle, round(LASTING_S / 2 / chunk_s)), len(late) // 4)
    stairs = find_stairs(late, times[kept], half, noise / np.sqrt(cycle))
    steps = joined(earlier, stairs.steps, times[0])
    slope, slope_error = _slope(seconds, late, stairs, noise)
    creep_error = 2 * noise / np.sqrt(len(raw)) / (cycle * chunk_s)

    if cycle > 1:
        # The chunks of a cycle lie on evenly spaced levels.
        spread = np.median(np.ptp(raw[: len(raw) // cycle * cycle].reshape(-1, cycle), axis=1))
        slow = abs(creep) < MOST_DRIFT + 3 * creep_error
        heights = np.array([chunk_s / max(1, round(chunk_s * (cycle - 1) / spread))] * int(slow))
        shown = True
    else:
        heights, shown = timers_in_step(chunk_s * (1 + slope), slope_error)
        regular = np.mean(np.abs(np.diff(seconds) - chunk_s) < 1e-9) > 0.5
        heights = heights[regular & (heights > 3 * noise)]
    least_lost_s, sinking = 0.75 * block_s(ticks, sfreq), slope < -MOST_DRIFT - 4 * slope_error
    steepest = abs(slope) + MOST_DRIFT
    height, turns = _wraps(steps, heights, chunk_s, least_lost_s, sinking, steepest)
    if not height:
        # A fall is no loss, so it may be a wrap that there is too little to prove.
        sizes = steps["size_s"]
        return Teeth(error, doubt - sizes[sizes > -HIGHEST_S].min(initial=0) / 2, steps)
    if abs(creep) - 3 * creep_error > height / max(QUICK_S, 8 * half * chunk_s):
        return Teeth(error, doubt, steps)

    error, doubt = _sawtooth(times, steps, turns, height, slope)
    if not (turns.any() or (shown and height > 6 * noise)):
        return Teeth(error, doubt, steps, height, shown)
    # Around a wrap, ticks fall on either side of it by chance.
    off[kept] = late
    level = stairs.level[np.maximum(0, np.searchsorted(kept, np.arange(len(off)), "right") - 1)]
    line = level - error
    if steps["time"][0] < times[0]:
        # The first ticks may not show the steps that are remembered of them.
        recalled = np.searchsorted(times[:-1], times[0] + RECALLED_S)
        if np.ptp(line[: recalled + 1]) < 1.5 * height:
            line[:recalled] = line[recalled]
    off = np.rint((off - error - line) / height)
    if height >= least_lost_s:
        # The last few may yet turn out to follow a loss.
        off[-half:] = np.minimum(off[-half:], 0)
    return Teeth(error + height * off * (np.abs(off) == 1), doubt, steps, height, True)


def _cycle(late: Floats, seconds: Floats) -> tuple[int, float, float]:
    """After how many chunks lateness repeats, how fast it creeps, and its jitter beside that."""
    firsts = np.arange(len(late) - LONGEST_CYCLE)
    firsts = firsts[firsts // 100 % (1 + len(late) // 1000) == 0, None]
    changes = late[firsts + np.arange(1, LONGEST_CYCLE + 1)] - late[firsts]
    # The nearest quarter, since half of the ticks may waver.
    misfit = np.percentile(np.abs(changes), 25, axis=0)
    cycle = 1 + int(np.argmax(misfit <= 2 * misfit.min() + 1e-5))
    change = late[cycle:] - late[:-cycle]
    usual = np.median(change)
    noise = np.percentile(np.abs(change - usual), 25) / 0.451
    return cycle, float(usual / np.median(seconds[cycle:] - seconds[:-cycle])), float(noise)


def _slope(seconds: Floats, late: Floats, stairs: Stairs, noise: float) -> tuple[float, float]:
    """The slope of lateness between its steps, and the standard error of that."""
    used = np.abs(late - stairs.level) <= 4 * noise
    tread = stairs.treads[used]
    counts = np.maximum(1, np.bincount(tread))
    x, y = (v[used] - (np.bincount(tread, v[used]) / counts)[tread] for v in (seconds, late))
    weight = max(float(x @ x), 1e-12)
    return float(x @ y) / weight, noise / np.sqrt(weight)


def _wraps(
    steps: Steps,
    heights: Floats,
    chunk_s: float,
    least_lost_s: float,
    sinking: bool,
    steepest: float,
) -> tuple[float, Floats]:
    """The teeth's height or 0, and for each step 1 or -1 if it is a wrap, by its direction.

    ``heights`` are those that a timer would explain. Others need wraps enough to speak for them.
    """
    sizes = steps["size_s"]
    small = (np.abs(sizes) > LEAST_DOUBT_S) & (np.abs(sizes) < HIGHEST_S)
    if small.any():
        height = chunk_s / max(1, round(chunk_s / np.median(np.abs(sizes[small]))))
        turns = np.sign(sizes) * (np.abs(np.abs(sizes) / height - 1) < 1 / 2)
        if height >= least_lost_s:
            # A lost chunk is such a rise too. But it never wavers, and does not keep time.
            apart = np.diff(steps["time"], prepend=-np.inf, append=np.inf)
            due = np.maximum(apart[:-1], apart[1:]) > height / steepest
            turns *= (sizes < 0) | steps["wavers"] | (sinking & due)
            wraps = np.flatnonzero(turns)
            soon = np.diff(steps["time"][wraps]) < height / steepest / 2
            turns[wraps[:-1][soon & (turns[wraps[:-1]] + turns[wraps[1:]] == 2)]] = 0
        count, explained = np.abs(turns).sum(), np.abs(heights / height - 1) < 0.1
        repeated = abs(turns.sum()) >= 2 or (count >= 6 and height > SMALLEST_STEP_S)
        if count and (explained.any() or (repeated and count > small.sum() / 2)):
            return height, turns
    return float(heights.max(initial=0)), np.zeros(len(steps))


def _sawtooth(
    times: Floats, steps: Steps, turns: Floats, height: float, creep: float
) -> tuple[Floats, Floats]:
    """The stamps' error at these times, and how far that may be from the truth."""
    when, turn, breaks = steps["time"][turns != 0], turns[turns != 0], steps[turns == 0][1:]
    # The amplifier's own drift explains no more of the stamps' creep than this.
    least, most = max(0.0, abs(creep) - MOST_DRIFT), abs(creep) + MOST_DRIFT
    if not len(when):
        error = (creep * bool(least) * (times - times.mean())).clip(-height / 2, height / 2)
        return error, height / 2 + np.abs(error)
    # Stretches: up to the first wrap, from each to the next, and on from the last.
    edges = np.concatenate([steps["time"][:1], when, times[-1:]])
    lengths = np.maximum(np.diff(edges), LASTING_S)
    paused = np.bincount(np.searchsorted(when, breaks["time"]), breaks["pause_s"], len(lengths))
    # A wrap may hide in a break.
    blind = paused > lengths / 100
    slopes = height / lengths[1:-1][(turn[1:] == turn[:-1]) & ~blind[1:-1]]
    slopes = slopes[slopes < 2 * most]
    if len(slopes):
        slope = float(np.median(slopes))
        blind |= (paused > 0) & (lengths * slope > 1.5 * height)
        unsure = float(np.ptp(slopes[slopes > slope / 1.5]))
    else:
        most = min(most, height / lengths.max())
        slope, unsure = (most + least) / 2, abs(most - least) / 2

    stretch = np.searchsorted(when, times, side="right")
    since, until = times - edges[stretch], edges[stretch + 1] - times
    last, coming = (np.pad(turn, 1)[stretch + n] for n in (0, 1))
    onward, back = last * (height / 2 - slope * since), coming * (slope * until - height / 2)
    between = height / 2 * (last * until - coming * since) / np.maximum(since + until, 1e-9)
    piece = np.searchsorted(steps["time"], times, side="right")
    ends_in_wrap = np.append(turns, 0)[piece] != 0
    hidden = blind & (lengths * slope > 1.5 * height)
    error = np.select(
        [last == 0, coming == 0, hidden[stretch]],
        [back, onward, np.where(ends_in_wrap, back, onward)],
        between,
    )
    # Beyond a break that hid a wrap, the line goes on a tooth further.
    mean = np.bincount(piece, error)[piece] / np.bincount(piece)[piece]
    adrift = ~ends_in_wrap & (turns[piece - 1] == 0)
    beyond = np.where(adrift | blind[stretch], np.rint(mean / height), 0)
    error = (error - height * beyond).clip(-height / 2, height / 2)
    away = np.minimum(np.where(last, since, np.inf), np.where(coming, until, np.inf))
    doubt = np.where(blind[stretch] | (beyond != 0), np.inf, away * (unsure + WANDER))
    return error, np.minimum(LEAST_DOUBT_S + doubt, height / 2 + np.abs(error))
