"""Finding R-peaks as the ECG arrives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from heartlock.errors import HeartlockError


@dataclass(frozen=True, slots=True)
class Beat:
    """An R-peak."""

    sample: int
    confirmed: bool = True
    doubtful: bool = False
    ectopic: bool = False
    quality: float = 1.0


class BeatDetector:
    """A causal R-peak detector."""

    def __init__(self, sfreq: float) -> None:
        if not 100 <= sfreq <= 20000:
            raise HeartlockError(f"An ECG at {sfreq} Hz cannot be read: 100 to 20000 Hz can.")
        self.sfreq = sfreq
        self.settled = 0
        self._held = np.empty(0)
        self._count = 0
        self._last = -int(sfreq)

    def push(self, chunk: ArrayLike) -> list[Beat]:
        """Read the next samples, and return the beats that they reveal."""
        chunk = np.asarray(chunk, dtype=float)
        step, beats = int(0.05 * self.sfreq), []
        while len(chunk):
            room = step - self._count % step
            piece, chunk = chunk[:room], chunk[room:]
            self._held = np.concatenate([self._held[-int(4 * self.sfreq) :], piece])
            self._count += len(piece)
            if self._count % step == 0:
                beats += self._scan()
        return beats

    def _scan(self) -> list[Beat]:
        half, wait = max(1, int(0.02 * self.sfreq)), int(0.18 * self.sfreq)
        origin, start = self._count - len(self._held), self.settled
        self.settled = max(0, self._count - wait)
        if len(self._held) < 2 * self.sfreq:
            return []
        ecg = np.where(np.isfinite(self._held), self._held, np.nan)
        bend = np.zeros(len(ecg))
        bend[half:-half] = np.nan_to_num(2 * ecg[half:-half] - ecg[: -2 * half] - ecg[2 * half :])
        bend *= 1 if bend.max() >= -bend.min() else -1
        sign = np.sign(np.nansum(bend[half:-half] * (ecg[half:-half] - ecg[: -2 * half])))
        peak = start - origin + int(bend[start - origin : self.settled - origin].argmax())
        if bend[peak] <= 0.5 * bend.max() or bend[peak] < bend[peak - wait : peak + wait].max():
            return []
        peak += int(np.nanargmax(sign * ecg[peak - half : peak + half])) - half
        if origin + peak - self._last < wait:
            return []
        self._last = origin + peak
        return [Beat(self._last)]
