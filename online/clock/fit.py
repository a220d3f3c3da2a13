"""The fitted clock: which sample was taken at what time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heartlock.arrays import Floats, Ints
from heartlock.online.clock.breaks import find_breaks, jitter_of, lateness, smallest_loss_s
from heartlock.online.clock.shifts import find_shifts
from heartlock.online.clock.ticks import Ticks, informative

# A crystal's rate follows the temperature, so the fit bends this often.
KNOT_S = 600.0
# Before a recording shows its own rate, it is taken to be within this of the nominal one.
RATE_SD = 1e-4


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
    """The standard error of its times, at its worse end."""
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


def fit_clock(connections: Sequence[tuple[Ticks, int, int]], sfreq: float) -> Clock:
    """Fit one amplifier's clock.

    Parameters
    ----------
    connections
        For each unbroken connection: its ticks, on the recorder's clock, and the numbers of its
        first sample and of the one after its last. Numbers run on from one to the next.
    """
    pieces: list[Ticks] = []
    starts: list[int] = []
    restarts = []
    for all_ticks, first, _ in connections:
        ticks = informative(all_ticks, sfreq)
        breaks, prompt = find_breaks(ticks, sfreq)
        restarts.append(len(pieces))
        starts += [first, *(int(ticks["index"][tick - 1]) + 1 for tick in breaks)]
        parts = zip(np.split(ticks, breaks), np.split(prompt, breaks), strict=True)
        pieces += [part[sound] if sound.any() else part for part, sound in parts]
    stops = [*starts[1:], connections[-1][2]]
    knots = np.linspace(starts[0], stops[-1], 2 + int((stops[-1] - starts[0]) / sfreq / KNOT_S))
    levels, drift, errors = _regress(pieces, knots, list(zip(starts, stops, strict=True)), sfreq)
    shifts = find_shifts(pieces, levels, restarts, smallest_loss_s(ticks, sfreq))
    jumps = shifts.total
    true_rate = 1 / (1 / sfreq + drift[-1] / (knots[-1] - knots[0]))
    lost = np.maximum(0, np.rint(np.diff(levels - jumps, prepend=np.inf) * true_rate)).astype(int)

    segments, times, positions = [], [], []
    spacing = np.median(np.diff(ticks["index"])) if len(ticks) > 1 else 0
    for n, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        # A chunk or so after the start belongs to its first tick; more was set aside as late.
        placed = int(pieces[n]["index"][0] - 2 * spacing)
        unsure = (int(pieces[n - 1]["index"][-1]) + 1 if n else start, max(start, placed))
        cause: Literal["start", "gap", "restart", "jump"] = "gap" if lost[n] else "jump"
        if n in restarts:
            cause, unsure = "restart" if n else "start", (start, start)
        moved = float(jumps[n]), float(shifts.of_clock[n])
        segments.append(Segment(start, stop, cause, int(lost[n]), *moved, errors[n], unsure))
        at = np.unique([start, *knots[(knots > start) & (knots < stop - 1)], stop - 1])
        times.append(at / sfreq + levels[n] - jumps[n] + np.interp(at, knots, drift))
        positions.append(at + lost[: n + 1].sum())
    return Clock(
        sfreq,
        tuple(segments),
        stops[-1] if prompt[-1] else int(pieces[-1]["index"][-1]) + 1,
        shifts.delay_s,
        _rate_error(ticks, sfreq),
        np.maximum.accumulate(np.concatenate(times)),
        np.concatenate(positions).astype(float),
    )


def _rate_error(ticks: Ticks, sfreq: float) -> float:
    """The median over stretches of two seconds, which a gap does not move."""
    apart = max(1, int(np.searchsorted(ticks["index"], ticks["index"][0] + 2 * sfreq)))
    if len(ticks) < 2 * apart:
        return 0.0
    samples, seconds = (ticks[key][apart:] - ticks[key][:-apart] for key in ("index", "stamp"))
    return float(np.median(samples / sfreq / np.maximum(seconds, 1e-9))) - 1


def _regress(
    pieces: list[Ticks], knots: Floats, spans: list[tuple[int, int]], sfreq: float
) -> tuple[Floats, Floats, list[float]]:
    """Least squares of lateness: a level for each segment, and one drift that all share."""

    def ramps(index: Floats) -> Floats:
        return np.asarray(np.clip(index[:, None], knots[:-1], knots[1:]) - knots[:-1]) / sfreq

    lates = [lateness(piece, sfreq) for piece in pieces]
    designs = [ramps(piece["index"]) for piece in pieces]
    x_means, levels = np.array([x.mean(0) for x in designs]), np.array([y.mean() for y in lates])
    x = np.concatenate([x - mean for x, mean in zip(designs, x_means, strict=True)])
    y = np.concatenate([y - mean for y, mean in zip(lates, levels, strict=True)])
    variance = max(jitter_of(y), 1e-6) ** 2
    precision = x.T @ x / variance + np.eye(x.shape[1]) / RATE_SD**2
    covariance = np.linalg.inv(precision)
    slopes = covariance @ x.T @ y / variance
    variance = max(variance, float(np.mean((y - x @ slopes) ** 2)))
    errors = []
    for span, mean, piece in zip(spans, x_means, pieces, strict=True):
        ends = ramps(np.array(span)) - mean
        errors.append(
            float(np.sqrt(variance / len(piece) + (ends @ covariance * ends).sum(1).max()))
        )
    return levels - x_means @ slopes, ramps(knots) @ slopes, errors
