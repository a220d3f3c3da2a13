"""The run of recent beats that a task aims by, kept from the recorder's reports."""

from collections import deque

from heartlock.online.link import Pulse
from heartlock.online.reports import BeatReport

MOST_BEATS = 128
SAME_BEAT_S = 0.15


class RecentBeats:
    """Consecutive trusted beats, and at their end the latest early report."""

    def __init__(self) -> None:
        self._confirmed: deque[float] = deque(maxlen=MOST_BEATS)
        self._early: float | None = None

    def add(self, beat: BeatReport) -> None:
        """Take in a report. A gap or a doubtful beat ends the run."""
        if self._confirmed and beat.time < self._confirmed[-1] + SAME_BEAT_S:
            return
        if not beat.confirmed:
            self._early = None if beat.doubtful else beat.time
            return
        if self._early is not None and self._early < beat.time + SAME_BEAT_S:
            self._early = None
        if beat.doubtful or beat.rr_s is None:
            self._confirmed.clear()
        if not beat.doubtful:
            self._confirmed.append(beat.time)

    def pulse(self, display_lag_s: float = 0.0, clock_offset_s: float = 0.0) -> Pulse:
        """The beats, moved to the task's clock by adding ``clock_offset_s``."""
        early = () if self._early is None else (self._early,)
        beats = tuple(time + clock_offset_s for time in (*self._confirmed, *early))
        return Pulse(beats, last_is_early=bool(early), display_lag_s=display_lag_s)
