"""The fitted clock: which sample was taken at what time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.ndimage import uniform_filter1d

from heartlock.arrays import Floats, Ints
from heartlock.online.clock.breaks import (
    LONGEST_POLL_S,
    SMALLEST_STEP_S,
    find_breaks,
    jitter_of,
    lateness,
    smallest_loss_s,
)
from heartlock.online.clock.shifts import find_shifts
from heartlock.online.clock.steps import NO_STEPS, Steps
from heartlock.online.clock.teeth import LEAST_DOUBT_S, advice, find_teeth
from heartlock.online.clock.ticks import Ticks, informative

# A crystal's rate follows the temperature, so the fit bends this often.
KNOT_S = 600.0
# Before a recording shows its own rate, it is taken to be within this of the nominal one.
RATE_SD = 1e-4
# An uncertainty is a limit, and holds this many standard errors.
STANDARD_ERRORS = 4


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
    doubts: tuple[Floats, Floats]
    """Positions, and how far off their times may be."""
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
    pieces: list[Ticks] = []
    starts: list[int] = []
    restarts, settled, doubted, tooth_s, shown = [], [], [], 0.0, False
    for all_ticks, first, stop in connections:
        ticks = informative(all_ticks, sfreq).copy()
        teeth = find_teeth(ticks, sfreq, earlier)
        ticks["stamp"] -= teeth.error_s
        doubted.append((ticks["index"], teeth.doubt_s))
        tooth_s, shown = max((tooth_s, shown), (teeth.height_s, teeth.shown))
        breaks, prompt = find_breaks(ticks, sfreq)
        restarts.append(len(pieces))
        starts += [first, *(int(ticks["index"][tick - 1]) + 1 for tick in breaks)]
        parts = zip(np.split(ticks, breaks), np.split(prompt, breaks), strict=True)
        pieces += [part[sound] if sound.any() else part for part, sound in parts]
        settled.append(stop if prompt[-1] else int(pieces[-1]["index"][-1]) + 1)
    stops = [*starts[1:], connections[-1][2]]
    knots = np.linspace(starts[0], stops[-1], 2 + int((stops[-1] - starts[0]) / sfreq / KNOT_S))
    levels, drift, errors = _regress(pieces, knots, list(zip(starts, stops, strict=True)), sfreq)
    shifts = find_shifts(pieces, levels, restarts, smallest_loss_s(ticks, sfreq))
    jumps = shifts.total
    true_rate = 1 / (1 / sfreq + drift[-1] / (knots[-1] - knots[0]))
    lost = np.maximum(0, np.rint(np.diff(levels - jumps, prepend=np.inf) * true_rate)).astype(int)

    segments: list[Segment] = []
    times, positions, doubts = [], [], []
    indices, of_teeth = (np.concatenate(column) for column in zip(*doubted, strict=True))
    # Nothing says at which of its latencies the connector was calibrated.
    of_latency = float(np.ptp((jumps - shifts.of_clock).clip(-LONGEST_POLL_S, LONGEST_POLL_S)))
    spacing = np.median(np.diff(ticks["index"])) if len(ticks) > 1 else 0
    for n, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        # A chunk or so after the start belongs to its first tick; more was set aside as late.
        placed = int(pieces[n]["index"][0] - 2 * spacing)
        unsure = (int(pieces[n - 1]["index"][-1]) + 1 if n else start, max(start, placed))
        cause: Literal["start", "gap", "restart", "jump"] = "gap" if lost[n] else "jump"
        if n in restarts:
            cause = "restart" if n else "start"
            unsure = (settled[restarts.index(n) - 1] if n else start, start)
        each_second = np.append(np.arange(start, stop - 1, sfreq), stop - 1)
        doubt = np.interp(each_second, indices, of_teeth) + errors[n] + of_latency
        doubts.append([each_second + lost[: n + 1].sum(), doubt])
        moved = float(jumps[n]), float(shifts.of_clock[n])
        if cause == "jump" and abs(jumps[n] - jumps[n - 1]) < max(SMALLEST_STEP_S, 1.3 * tooth_s):
            # A wrap or a busy moment moves the stamps, and breaks nothing.
            worst = max(segments[-1].uncertainty_s, float(doubt.max()))
            segments[-1] = replace(segments[-1], stop=stop, uncertainty_s=worst)
        else:
            worst = float(doubt.max())
            segments.append(Segment(start, stop, cause, int(lost[n]), *moved, worst, unsure))
        at = np.unique([start, *knots[(knots > start) & (knots < stop - 1)], stop - 1])
        times.append(at / sfreq + levels[n] - jumps[n] + np.interp(at, knots, drift))
        positions.append(at + lost[: n + 1].sum())
    return Clock(
        sfreq,
        tuple(segments),
        settled[-1],
        shifts.delay_s,
        _rate_error(ticks, sfreq),
        np.maximum.accumulate(np.concatenate(times)),
        np.concatenate(positions).astype(float),
        tuple(np.concatenate(doubts, axis=1)),
        tooth_s,
        advice(tooth_s, int(spacing), sfreq) if shown else None,
        teeth.steps,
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
    residuals = y - x @ slopes
    variance = max(variance, float(np.mean(residuals**2)))
    # What the fit does not follow, such as low teeth, does not average out as jitter does.
    unfollowed = min(LEAST_DOUBT_S, np.sqrt(variance))
    errors = []
    parts = np.split(residuals, np.cumsum([len(piece) for piece in pieces])[:-1])
    for span, mean, part in zip(spans, x_means, parts, strict=True):
        ends = ramps(np.array(span)) - mean
        standard = np.sqrt(variance / len(part) + (ends @ covariance * ends).sum(1).max())
        width = max(1, round(len(part) * min(1, KNOT_S * sfreq / (span[1] - span[0])) / 8))
        astray = np.abs(uniform_filter1d(part, width)).max() - 3 * np.sqrt(variance / width)
        errors.append(float(STANDARD_ERRORS * standard + 2 * max(0, astray) + unfollowed))
    return levels - x_means @ slopes, ramps(knots) @ slopes, errors
