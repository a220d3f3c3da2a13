"""The fitted clock: which sample was taken at what time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from heartlock.arrays import Floats, Ints
from heartlock.online.clock.breaks import (
    LONGEST_POLL_S,
    SMALLEST_STEP_S,
    find_breaks,
    smallest_loss_s,
)
from heartlock.online.clock.regression import regress
from heartlock.online.clock.shifts import find_shifts
from heartlock.online.clock.steps import NO_STEPS, Steps
from heartlock.online.clock.teeth import find_teeth
from heartlock.online.clock.ticks import Ticks, informative
from heartlock.online.clock.timers import advice


@dataclass(frozen=True)
class Segment:
    """Samples that follow each other with nothing lost, numbered as they were received."""

    start: int
    stop: int
    cause: Literal["start", "gap", "restart", "jump"]
    lost: int
    """Samples missing just before it."""
    jump_s: float
    """Taken off its stamps, which had moved although no samples were lost."""
    clock_jump_s: float
    """The part of that which their clock had jumped. The rest was the connector's latency."""
    uncertainty_s: float
    """How far off its times may be, at worst."""
    unsure: tuple[int, int]
    """Samples around its start whose side of the break is not known."""


@dataclass(frozen=True)
class Clock:
    """Maps times to positions on the grid: the received samples, with room left for lost ones."""

    sfreq: float
    segments: tuple[Segment, ...]
    settled_until: int
    """Beyond this sample, stamps are late, and it is too soon to say whether any were lost."""
    delay_s: float
    """From a stamp to its sample's arrival, at best. Far from 0 means another clock."""
    rate_error: float
    """By what share the samples come faster than ``sfreq``, judged apart from the fit."""
    knot_times: Floats
    knot_positions: Floats
    doubts: Floats
    """A row of positions, and one of how far off their times may be."""
    tooth_s: float
    """The height of the slow teeth that a timer gives its stamps, or may give them; else 0."""
    advice: str | None
    """What to change, if the connector's stamps hide the amplifier's clock."""
    steps: Steps
    """Of the last connection's stamps, for a fit that goes on without its older ticks."""

    @property
    def grid_starts(self) -> Ints:
        """The position of each segment's first sample."""
        lost = np.cumsum([s.lost for s in self.segments])
        return np.asarray(lost + [s.start for s in self.segments])

    def positions(self, times: Floats) -> Floats:
        """Fractional positions, carried on at the nominal rate beyond the ends."""
        return _extended(times, self.knot_times, self.knot_positions, self.sfreq)

    def times(self, positions: Floats) -> Floats:
        return _extended(positions, self.knot_positions, self.knot_times, 1 / self.sfreq)

    def uncertainties(self, positions: Floats) -> Floats:
        """How far off the times at these positions may be, in seconds; NaN where unknown."""
        unknown = self.segments_at(positions) < 0
        for first, stop in self.unsure_spans():
            unknown |= (positions >= first) & (positions < stop)
        return np.where(unknown, np.nan, np.interp(positions, *self.doubts))

    def unsure_spans(self) -> list[tuple[int, int]]:
        """The positions around each break, and at the end, that may be on either side of a loss."""
        spans = [
            (start - s.lost - (s.start - s.unsure[0]), start + s.unsure[1] - s.start)
            for s, start in zip(self.segments, self.grid_starts.tolist(), strict=True)
            if s.unsure[0] < s.unsure[1]
        ]
        last, lost = self.segments[-1], sum(s.lost for s in self.segments)
        return spans + [(self.settled_until + lost, last.stop + lost)] * (
            self.settled_until < last.stop
        )

    def time_of(self, sample: float) -> float:
        """When a received sample was taken."""
        lost = sum(segment.lost for segment in self.segments if segment.start <= sample)
        return float(self.times(np.array(sample + lost)))

    def sample_at(self, time: float) -> tuple[float, Segment | None]:
        """The received sample of a time, and its segment: None in a gap or before the start.

        The last segment is taken to go on.
        """
        position, lost = float(self.positions(np.array(time))), 0
        for segment in self.segments:
            lost += segment.lost
            if position - lost < segment.stop or segment is self.segments[-1]:
                break
        return position - lost, segment if position - lost >= segment.start else None

    def segments_at(self, positions: Floats) -> Ints:
        """The segment that each position lies in; -1 where no sample was received."""
        nearest, starts = np.rint(positions), self.grid_starts
        found = np.searchsorted(starts, nearest, side="right") - 1
        lengths = np.array([s.stop - s.start for s in self.segments])
        return np.where((found >= 0) & (nearest < (starts + lengths)[found]), found, -1)


def _extended(x: Floats, known_x: Floats, known_y: Floats, slope: float) -> Floats:
    beyond = x - np.clip(x, known_x[0], known_x[-1])
    return np.asarray(np.interp(x, known_x, known_y) + beyond * slope)


def fit_clock(
    connections: Sequence[tuple[Ticks, int, int]], sfreq: float, earlier: Steps = NO_STEPS
) -> Clock:
    """Fit one amplifier's clock.

    Parameters
    ----------
    connections
        For each unbroken connection: its ticks, on the recorder's clock, and the numbers of its
        first sample and of the one after its last. Numbers run on from one to the next.
    earlier
        The ``steps`` of the previous fit, if there is one connection and it has grown since.
    """
    fitted = [_connection(*each, sfreq, earlier) for each in connections]
    pieces = [piece for each in fitted for piece in each.pieces]
    starts = [start for each in fitted for start in each.starts]
    restarts = np.cumsum([0, *(len(each.pieces) for each in fitted[:-1])]).tolist()
    spans = list(pairwise([*starts, connections[-1][2]]))
    # It shows best how the connector stamps.
    longest = max(fitted, key=lambda each: sum(map(len, each.pieces)))
    line = regress(pieces, spans, sfreq)
    shifts = find_shifts(pieces, line.levels, restarts, longest.smallest_loss_s)
    jumps, knots = shifts.total, line.knots
    levels = line.levels - jumps
    true_rate = 1 / (1 / sfreq + line.drift[-1] / (knots[-1] - knots[0]))
    lost = np.rint(np.diff(levels, prepend=np.inf) * true_rate).clip(0, 2**48).astype(int)
    of_teeth = np.concatenate([each.doubts for each in fitted], axis=1)
    # Nothing says at which of its latencies the connector was calibrated.
    of_latency = float(np.ptp((jumps - shifts.of_clock).clip(-LONGEST_POLL_S, LONGEST_POLL_S)))

    segments: list[Segment] = []
    times, positions, doubts = [], [], []
    for n, ((start, stop), lost_so_far) in enumerate(zip(spans, np.cumsum(lost), strict=True)):
        at = np.unique([start, *knots[(knots > start) & (knots < stop - 1)], stop - 1])
        times.append(at / sfreq + levels[n] + np.interp(at, knots, line.drift))
        positions.append(at + lost_so_far)
        at = np.append(np.arange(start, stop - 1, sfreq), stop - 1)
        doubt = np.interp(at, *of_teeth) + line.uncertainties_s[n] + of_latency
        # A jump is measured from stamp to stamp, and may have had a wrap in it.
        doubt += longest.tooth_s / 2 * bool(shifts.of_clock[n])
        doubts.append([at + lost_so_far, doubt])

        # A chunk or so after the start belongs to its first tick; more was set aside as late.
        placed = max(start, int(pieces[n]["index"][0] - 2 * longest.chunk))
        unsure = (int(pieces[n - 1]["index"][-1]) + 1 if n else start, placed)
        cause: Literal["start", "gap", "restart", "jump"] = "gap" if lost[n] else "jump"
        if n in restarts:
            cause = "restart" if n else "start"
            unsure = (fitted[restarts.index(n) - 1].settled_until if n else start, start)
        moved, worst = (float(jumps[n]), float(shifts.of_clock[n])), float(doubt.max())
        slight = abs(jumps[n] - jumps[n - 1]) < max(SMALLEST_STEP_S, 1.3 * longest.tooth_s)
        if cause == "jump" and slight:
            # A wrap or a busy moment moves the stamps, and breaks nothing.
            worst = max(worst, segments[-1].uncertainty_s)
            segments[-1] = replace(segments[-1], stop=stop, uncertainty_s=worst)
        else:
            segments.append(Segment(start, stop, cause, int(lost[n]), *moved, worst, unsure))
    return Clock(
        sfreq,
        tuple(segments),
        fitted[-1].settled_until,
        shifts.delay_s,
        longest.rate_error,
        np.maximum.accumulate(np.concatenate(times)),
        np.concatenate(positions).astype(float),
        np.concatenate(doubts, axis=1),
        longest.tooth_s,
        longest.advice,
        fitted[-1].steps,
    )


@dataclass(frozen=True)
class _Connection:
    """What one connection's ticks show by themselves."""

    pieces: list[Ticks]
    """The prompt ticks of each segment, with any teeth taken off."""
    starts: list[int]
    settled_until: int
    doubts: Floats
    chunk: int
    smallest_loss_s: float
    rate_error: float
    tooth_s: float
    advice: str | None
    steps: Steps


def _connection(ticks: Ticks, first: int, stop: int, sfreq: float, earlier: Steps) -> _Connection:
    ticks = informative(ticks, sfreq)
    teeth = find_teeth(ticks, sfreq, earlier)
    ticks["stamp"] -= teeth.error_s
    breaks, prompt = find_breaks(ticks, sfreq)
    parts = zip(np.split(ticks, breaks), np.split(prompt, breaks), strict=True)
    pieces = [part if sound.all() or not sound.any() else part[sound] for part, sound in parts]
    chunk = int(np.median(np.diff(ticks["index"]))) if len(ticks) > 1 else 0
    return _Connection(
        pieces,
        [first, *(int(ticks["index"][tick - 1]) + 1 for tick in breaks)],
        stop if prompt[-1] else int(pieces[-1]["index"][-1]) + 1,
        np.array([ticks["index"], teeth.doubt_s]),
        chunk,
        smallest_loss_s(ticks, sfreq),
        _rate_error(ticks, sfreq),
        teeth.height_s,
        advice(teeth.height_s, chunk, sfreq) if teeth.shown else None,
        teeth.steps,
    )


def _rate_error(ticks: Ticks, sfreq: float) -> float:
    """The median over stretches of two seconds, which a gap does not move."""
    apart = max(1, int(np.searchsorted(ticks["index"], ticks["index"][0] + 2 * sfreq)))
    if len(ticks) < 2 * apart:
        return 0.0
    samples, seconds = (ticks[key][apart:] - ticks[key][:-apart] for key in ("index", "stamp"))
    return float(np.median(samples / sfreq / np.maximum(seconds, 1e-9))) - 1
