"""Live tags: a detector, and a memory of its last few minutes."""

from bisect import bisect_right
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from heartlock.online.cardiac.detector import Beat, BeatDetector
from heartlock.online.cardiac.phase import GAP, RECENT_INTERVALS, Tag, tag_phase
from heartlock.online.cardiac.settings import CardiacSettings


class Tracker:
    """Follows an ECG, and gives the cardiac phase of any recent sample."""

    def __init__(self, sfreq: float, settings: CardiacSettings) -> None:
        self._detector = BeatDetector(sfreq)
        self._sfreq, self._settings = sfreq, settings
        self._beats: deque[int] = deque(maxlen=1000)
        self._gaps: deque[tuple[int, int]] = deque(maxlen=10000)
        self._count = 0

    def push(self, chunk: ArrayLike) -> list[Beat]:
        """Read the next samples, and return the beats that they reveal."""
        chunk = np.asarray(chunk)
        if not np.isfinite(chunk).all():
            self._gaps.append((self._count, self._count + len(chunk)))
        self._count += len(chunk)
        beats = self._detector.push(chunk)
        self._beats.extend(beat.sample for beat in beats)
        return beats

    def tag(self, sample: float) -> Tag | None:
        """The phase at a sample, or None until the ECG that settles it has been pushed."""
        if sample + 0.02 * self._sfreq >= self._detector.settled:
            return None
        before = list(self._beats)[: bisect_right(self._beats, sample)][-RECENT_INTERVALS - 1 :]
        last = before[-1] if before else -np.inf
        gap = any(start <= sample and stop > last for start, stop in self._gaps)
        rr_s = float(np.median(np.diff(before))) / self._sfreq if len(before) > 1 else None
        since = (sample - last) / self._sfreq
        return tag_phase(since, self._settings.systole_s, GAP if gap else None, rr_s)
