"""The rule that gives a moment its cardiac phase, live and offline."""

from dataclasses import dataclass
from typing import Literal

Phase = Literal["systole", "diastole", "n/a"]

LONGEST_CYCLE_S = 2.0
"""Beyond this, a lost beat is likelier than a heart that slow."""
RECENT_INTERVALS = 8
"""How many RR intervals make the mean that a tag carries."""

NO_BEAT = "no recent beat"
GAP = "gap in the ECG"
NOISE = "noisy ECG"


@dataclass(frozen=True)
class Tag:
    """A moment's place in the cardiac cycle."""

    phase: Phase
    time_since_r: float | None = None
    """In seconds; None if the phase is unknown."""
    reason: str | None = None
    """Why the phase is unknown."""
    rr_s: float | None = None
    """The mean of the last few RR intervals."""


def tag_phase(
    time_since_r: float, systole_s: float, fault: str | None = None, rr_s: float | None = None
) -> Tag:
    """Tag a moment. ``fault`` is what spoils the ECG between the last R-peak and that moment."""
    if fault is None and not 0 <= time_since_r <= LONGEST_CYCLE_S:
        fault = NO_BEAT
    if fault is not None:
        return Tag("n/a", None, fault, rr_s)
    return Tag("systole" if time_since_r < systole_s else "diastole", time_since_r, None, rr_s)
