"""The clock of a stream that is still arriving: the same fit, on its last minute."""

import numpy as np

from heartlock.arrays import Floats
from heartlock.online.clock.fit import Clock, fit_clock
from heartlock.online.clock.offsets import ticks_to_local
from heartlock.online.clock.steps import NO_STEPS
from heartlock.online.clock.ticks import TICK, find_ticks

WINDOW_S = 60.0


class LiveClock:
    """One connection's clock, at a cost that does not grow."""

    def __init__(self, sfreq: float) -> None:
        self.count = 0
        self._sfreq = sfreq
        self._ticks = np.empty(0, TICK)
        self._stamps: list[Floats] = []
        self._pulls: list[tuple[int, float]] = []
        self._offsets: list[tuple[float, float]] = []
        self._first = 0
        self._jumped_s = 0.0
        self._lost_earlier = 0
        self.latest: Clock | None = None

    def add(self, stamps: Floats, arrival: float) -> None:
        self.count += len(stamps)
        self._stamps.append(stamps)
        self._pulls.append((self.count, arrival))

    def add_offset(self, measured: tuple[float, float]) -> None:
        self._offsets = [*self._offsets[-30:], measured]

    def fit(self, unless_within_s: float = 0.0) -> Clock | None:
        """The clock as now known. Samples keep the numbers that they were received under."""
        if self.count - self._fitted <= unless_within_s * self._sfreq * bool(self.latest):
            return self.latest
        stamps = np.concatenate(self._stamps)
        fresh = find_ticks(stamps, np.array(self._pulls), self._sfreq, self.count - len(stamps))
        # Whether the last stamp ends a chunk shows only beside the next, so it is read again.
        self._stamps, self._pulls = [stamps[-1:]], self._pulls[-1:]
        kept = self._ticks[self._ticks["index"] < self.count - len(stamps)]
        self._ticks = np.concatenate([kept, fresh])
        self._forget()
        if len(self._ticks):
            ticks = ticks_to_local(self._ticks, np.array(self._offsets)).copy()
            ticks["stamp"] -= self._jumped_s
            earlier = self.latest.steps if self.latest else NO_STEPS
            self.latest = fit_clock([(ticks, self._first, self.count)], self._sfreq, earlier)
        return self.latest

    @property
    def lost(self) -> int:
        segments = self.latest.segments if self.latest else ()
        return self._lost_earlier + sum(segment.lost for segment in segments)

    @property
    def _fitted(self) -> int:
        return self.latest.segments[-1].stop if self.latest else 0

    def _forget(self) -> None:
        self._first = max(self._first, self.count - round(WINDOW_S * self._sfreq))
        segments = self.latest.segments if self.latest else ()
        if len(segments) > 1 and segments[1].start < self.count - WINDOW_S / 2 * self._sfreq:
            # With the stamps from before a jump forgotten, the fit could no longer see it.
            self._first = max(self._first, segments[1].start)
            self._jumped_s += segments[1].clock_jump_s
            self._lost_earlier += segments[1].lost
        self._ticks = self._ticks[self._ticks["index"] >= self._first]
