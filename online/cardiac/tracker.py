"""Live tags: a detector, and the phase rule applied to its last few minutes."""

from numpy.typing import ArrayLike

from heartlock.online.cardiac.detector import Beat, BeatDetector
from heartlock.online.cardiac.phase import Tag, tag_moment
from heartlock.online.cardiac.settings import CardiacSettings


class Tracker:
    """Follows an ECG, and gives the cardiac phase of any recent sample."""

    def __init__(self, sfreq: float, settings: CardiacSettings) -> None:
        self._detector = BeatDetector(sfreq)
        self._systole_s = settings.systole_s

    def push(self, chunk: ArrayLike) -> list[Beat]:
        """Read the next samples, and return the beats that they reveal."""
        return self._detector.push(chunk)

    def tag(self, sample: float) -> Tag | None:
        """The phase at a sample, or None until the ECG that settles it has been pushed."""
        detector = self._detector
        if sample > detector.settled:
            return None
        return tag_moment(sample / detector.sfreq, detector.history.cycles, self._systole_s)
