"""How much of each break is no loss, since the stamps' clock jumped or the connector ran late."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from heartlock.arrays import Floats
from heartlock.online.clock.breaks import APART_S
from heartlock.online.clock.ticks import Ticks

# Arrival times are too rough to show a smaller jump.
SMALLEST_JUMP_S = 0.03


@dataclass(frozen=True)
class Shifts:
    """What to take off each segment's stamps, in seconds."""

    total: Floats
    of_clock: Floats
    """The part by which the stamps' clock has jumped. The rest is the connector's latency."""
    delay_s: float
    """From a true stamp to its sample's arrival, at best."""


def find_shifts(
    pieces: list[Ticks], levels: Floats, restarts: list[int], smallest_loss_s: float
) -> Shifts:
    """``pieces`` and ``levels`` hold each segment's prompt ticks, and their lateness.

    Lost samples and a late connector leave the delay from stamp to arrival as it was; a jump
    changes it by as much as the stamps moved. That is the only use made of arrival times.
    """
    delays = np.array([np.percentile(p["arrival"] - p["stamp"], 5) for p in pieces])
    steps, moved = np.diff(levels), -np.diff(delays)
    connected = ~np.isin(np.arange(1, len(pieces)), restarts)
    small = np.abs(steps) <= SMALLEST_JUMP_S
    backward = np.array([b["stamp"][0] < a["stamp"][-1] for a, b in pairwise(pieces)], bool)
    jumped = connected & ~small & (backward | (np.abs(moved - steps) < np.abs(moved)))
    # An amplifier may also come back from an outage with its stamps on another clock.
    elsewhere = (np.abs(moved) > 1) & (np.abs(moved - steps) > 1) & (np.abs(steps) > 1)
    elsewhere &= (moved > 0) | (steps < 0)
    of_clock = np.cumsum([0.0, *np.where(elsewhere, moved, np.where(jumped, steps, 0))])

    lasted = np.array([np.ptp(piece["stamp"]) > APART_S for piece in pieces[:-1]], bool)
    latency = connected & small & np.where(steps < 0, lasted, steps < smallest_loss_s)
    # A small rise that is undone at the next break was a spell of delay, and no loss.
    undone = np.abs(steps[:-1] + steps[1:]) < steps[:-1] / 2
    latency[:-1] |= connected[:-1] & undone & latency[1:]
    total = of_clock + np.cumsum([0.0, *np.where(latency, steps, 0)])
    # Nothing that was lost comes back, so what falls again was a backlog being worked off.
    for first, stop in pairwise([*restarts, len(pieces)]):
        own = (levels - total)[first:stop]
        total[first:stop] += own - np.minimum.accumulate(own[::-1])[::-1]

    # The true stamps are those nearest to their arrival; among equals, the longest run of them.
    near = np.abs(delays) < np.abs(delays).min() + SMALLEST_JUMP_S
    behind = total - of_clock
    near &= behind < behind[near].min() + SMALLEST_JUMP_S
    anchor = int(np.argmax(near * [len(piece) for piece in pieces]))
    return Shifts(
        (total - total[anchor]).round(7), of_clock - of_clock[anchor], float(delays[anchor])
    )
