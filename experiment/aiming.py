"""Holding an outcome back until the frame that lies nearest an aimed point of the cardiac cycle.

The outcome goes at the *next* moment that lies at its aimed point. From a start that falls
anywhere in the cycle, the wait for that is spread evenly over one cycle whichever point is aimed
at, so it gives away neither the phase nor the outcome.
"""

from collections import deque

from heartlock.experiment.aim_balance import Condition, PhaseLedger
from heartlock.experiment.task import Task
from heartlock.online.cardiac.forecast import Forecast, forecast_next_r
from heartlock.online.dataset.markers import Values
from heartlock.online.link import Link, Pulse
from heartlock.online.pulse import SAME_BEAT_S

INTO_DIASTOLE_S = 0.15
# An early report this far ahead of the forecast is more often noise or a T wave than a beat.
EARLIEST_SHARE = 0.6


class Aimer:
    """Assigns each outcome its phase, and says on which frame to show it."""

    def __init__(self, task: Task, link: Link, period_s: float) -> None:
        self._task, self._link, self._period = task, link, period_s
        self._settings, self._systole_s = task.study.stage.aim, task.study.cardiac.systole_s
        self._ledger = PhaseLedger()
        for trial in task.history:
            self._ledger.count(self._condition_of(trial), trial.get("counted_phase"))
        self._untagged: dict[int, tuple[Condition, str | None]] = {}
        self._last: tuple[int, str | None] = (-1, None)

        self._pulse = Pulse()
        self._beat: float | None = None
        self._forecast: Forecast | None = None
        self._watched = float("-inf")
        self._report_delays: deque[float] = deque(maxlen=40)

    def watch(self, next_flip: float) -> None:
        """Take in new beats, and learn how late they are reported. Call it every frame."""
        pulse, watched, self._watched = self._link.pulse(), self._watched, next_flip
        before, self._pulse = self._pulse, pulse
        if (pulse.beats[-1:], pulse.last_is_early) == (before.beats[-1:], before.last_is_early):
            return
        beats = pulse.beats
        if pulse.last_is_early and not _is_plausible(beats):
            beats = beats[:-1]
        earlier, self._beat = self._beat, beats[-1] if beats else None
        self._forecast = forecast_next_r(beats)
        is_new = beats and earlier is not None and beats[-1] > earlier + SAME_BEAT_S
        if is_new and next_flip - watched < 1.5 * self._period:
            self._report_delays.append(next_flip + pulse.display_lag_s - beats[-1])

    def begin(self, outcome: Values, next_flip: float) -> None:
        """Assign a phase to the outcome that would otherwise be shown at ``next_flip``."""
        self._start, self._condition = next_flip, self._condition_of(outcome)
        self._phase: str = self._settings.target
        if self._phase == "balanced":
            self._take_in_tags()
            coin = self._task.rng("phase", len(self._task.history), self._condition).random() < 0.5
            self._phase = self._ledger.assign(self._condition, coin)

    def decide(self, next_flip: float) -> Values | None:
        """The outcome's aiming columns if it is to be shown at ``next_flip``; None to wait."""
        self.watch(next_flip)
        point = self._due(next_flip + self._pulse.display_lag_s)
        if (
            point is None
            and next_flip + self._period <= self._start + self._settings.longest_wait_s
        ):
            return None
        self._aimed = None if point is None else self._phase
        return {
            "assigned_phase": self._phase,
            "aimed_phase": self._aimed,
            "aimed_time_since_r": None if point is None else round(point, 4),
        }

    def shown(self, number: int) -> None:
        """Count the outcome as aimed, until its tag says what it was."""
        self._ledger.count(self._condition, self._aimed)
        self._untagged[number] = (self._condition, self._aimed)
        self._last = (number, self._aimed)

    def last_counted(self) -> str | None:
        """The phase under which the last outcome now counts."""
        number, aimed = self._last
        phase = self._link.phases().get(number, aimed)
        return phase if phase in ("systole", "diastole") else None

    def trial_values(self, outcome: Values) -> Values:
        """Those of an outcome's values that are also its trial's."""
        names = ("assigned_phase", "aimed_phase", "aimed_time_since_r", "wait", *self._task.balance)
        return {name: outcome[name] for name in names}

    def _due(self, light: float) -> float | None:
        """The aimed time since R, if light that appears at ``light`` is the nearest to it."""
        if self._beat is None:
            return None
        half, forecast = self._period / 2, self._forecast
        point = self._point()
        first = self._start + self._pulse.display_lag_s - half
        if self._beat + point >= first:
            since = light - self._beat
            return point if since >= point - half and self._in_phase(since, point) else None
        if forecast and self._reports_too_late(point, forecast):
            aim = forecast.time + point
            if aim >= first and -half <= light - aim <= 3 * half:
                return point
        return None

    def _point(self) -> float:
        s, systole_s = self._settings, self._systole_s
        if self._phase == "systole":
            return systole_s * 2 / 3 if s.systole_after_r_s is None else s.systole_after_r_s
        if s.diastole_after_r_s is not None:
            return s.diastole_after_r_s
        if self._forecast is None or self._beat is None:
            return systole_s + INTO_DIASTOLE_S
        half_diastole = (self._forecast.time - self._beat - systole_s) / 2
        return systole_s + min(INTO_DIASTOLE_S, max(half_diastole, 2 * self._period))

    def _in_phase(self, since_r: float, point: float) -> bool:
        """Whether it is still the assigned phase, as it may not be after a late report."""
        if self._phase == "systole":
            return 0 <= since_r < self._systole_s
        if since_r < self._systole_s or since_r > point + 0.1:
            return False
        forecast, beat = self._forecast, self._beat
        return forecast is None or beat is None or beat + since_r < forecast.time

    def _reports_too_late(self, point: float, forecast: Forecast) -> bool:
        """Whether waiting for a beat's report misses the point by more than a forecast does."""
        if len(self._report_delays) < 3:
            return False
        usual = sorted(self._report_delays)[len(self._report_delays) // 2]
        often_out_of_phase = self._phase == "systole" and usual > self._systole_s - 0.04
        return often_out_of_phase or usual - point > max(self._period, forecast.error_s)

    def _take_in_tags(self) -> None:
        phases = self._link.phases()
        for number in [number for number in self._untagged if number in phases]:
            condition, aimed = self._untagged.pop(number)
            self._ledger.count(condition, aimed, -1)
            self._ledger.count(condition, phases[number])

    def _condition_of(self, values: Values) -> Condition:
        return tuple(values.get(name) for name in self._task.balance)


def _is_plausible(beats: tuple[float, ...]) -> bool:
    """Whether the last of the beats, an early report, comes when a beat is to be expected."""
    recent = beats[-7:-1]
    if len(recent) < 2:
        return False
    usual = (recent[-1] - recent[0]) / (len(recent) - 1)
    return beats[-1] - recent[-1] > EARLIEST_SHARE * usual
