"""The timers that connectors poll by, and the chunk sizes that keep clear of them."""

import numpy as np

from heartlock.arrays import Floats
from heartlock.online.clock.breaks import MOST_DRIFT
from heartlock.online.clock.steps import LASTING_S

# Teeth that take less than this average out.
QUICK_S = 4 * LASTING_S
# A longer cycle of chunks has teeth lower than twice this, and the fit's uncertainty allows for it.
LONGEST_CYCLE = 10
LEAST_DOUBT_S = 0.001
# Programs ask for whole milliseconds, by the PC's own clock. Windows' tick may keep another.
WINDOWS_TICKS_S = (1 / 64, 0.0156)
TIMERS_S = np.array([*WINDOWS_TICKS_S, *np.arange(1, 21) / 1000])
TIMER_DRIFTS = np.where(np.isin(TIMERS_S, WINDOWS_TICKS_S), 5e-5, 5e-7)


def timers_in_step(chunk_s: float, error: float) -> tuple[Floats, bool]:
    """The timers of which a chunk lasts whole polls, within a relative standard error.

    Also whether that error is so small that an amplifier would seldom keep such step by chance.
    """
    polls = chunk_s / TIMERS_S
    fits = np.abs(polls / np.maximum(1, polls.round()) - 1) < TIMER_DRIFTS + 4 * error
    return TIMERS_S[fits], bool((error < TIMER_DRIFTS[fits]).any())


def advice(height_s: float, chunk: int, sfreq: float) -> str | None:
    """What to tell a lab whose stamps have teeth this high, in chunks of this many samples."""
    if height_s <= 2 * LEAST_DOUBT_S:
        return None
    # The timers that may be at work, and the highest slow tooth that any gives each chunk size.
    cycles = np.arange(1, LONGEST_CYCLE + 1)[:, None]
    suspects = np.abs(TIMERS_S / height_s - cycles).min(axis=0) < 0.01
    suspects |= np.abs(height_s / TIMERS_S - cycles).min(axis=0) < 0.01
    heights = TIMERS_S[suspects] / cycles
    sizes = np.arange(max(2, chunk // 2), 2 * chunk + 8)
    teeth = np.multiply.outer(sizes / sfreq, 1 / heights)
    slow = np.abs(teeth / np.maximum(1, teeth.round()) - 1) < MOST_DRIFT + heights / QUICK_S
    highest = (slow * heights).max(axis=(1, 2), initial=2 * LEAST_DOUBT_S)
    best = sizes[np.lexsort((np.abs(sizes - chunk - 0.1), highest))[0]]
    return (
        f"The connector's stamps keep step with a timer in chunks of {chunk} samples, so events "
        f"can be {1000 * height_s:.0f} ms off. Set its chunk size to {best}, and calibrate again."
    )
