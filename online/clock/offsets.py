"""From the sender's clock to the recorder's, by LSL's measurements of their offset."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heartlock.arrays import Floats
from heartlock.online.clock.ticks import Ticks

# Beyond what drift and a busy network can do between two measurements.
STEP_S = 0.05


def steady(offsets: Floats) -> Floats:
    """A running median, which drops a bad measurement and follows drift to the very ends."""
    return np.asarray(np.median(sliding_window_view(np.pad(offsets, 2, "edge"), 5), axis=1))


def to_local(times: Floats, measured: Floats) -> Floats:
    """Marker times on the recorder's clock. ``measured`` has rows of sender's time and offset."""
    if not len(measured):
        return times
    return times + np.interp(times, measured[:, 0], steady(measured[:, 1]))


def ticks_to_local(ticks: Ticks, measured: Floats) -> Ticks:
    """One connection's ticks, stamped on the recorder's clock.

    Where the sender's clock stepped, the new offset applies from the tick at which it did, and not
    from the later moment at which LSL measured it.
    """
    if not len(measured) or not len(ticks):
        return ticks
    when, offsets = measured.sum(axis=1), measured[:, 1].copy()
    local = ticks.copy()
    delay_steps = np.diff(ticks["arrival"] - ticks["stamp"], prepend=np.nan)
    for after in np.flatnonzero(np.abs(np.diff(offsets)) > STEP_S) + 1:
        step = offsets[after] - offsets[after - 1]
        since = when[after] - ticks["arrival"]
        near = np.flatnonzero((since > -1) & (since < when[after] - when[after - 1] + 1))
        misfit = np.abs(delay_steps[near] - step)
        if np.any(misfit < abs(step) / 2):
            local["stamp"][near[np.nanargmin(misfit)] :] += step
        elif when[after] <= ticks["arrival"][0]:
            local["stamp"] += step
        offsets[after:] -= step
    local["stamp"] += np.interp(ticks["arrival"], when, steady(offsets))
    return local
