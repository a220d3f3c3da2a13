"""The participant's answers: keys as the study's two buttons, or a simulated player."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from heartlock.experiment.display import ESCAPE, Display, Press
from heartlock.experiment.scene import Scene
from heartlock.experiment.settings import KeySettings

BUTTONS = ("left", "right")


class Escaped(BaseException):
    """Escape was pressed. Like Ctrl-C, it passes through a task's own ``except Exception``."""


class Answer(NamedTuple):
    """A button, and the time from the screen's flip until it went down."""

    button: str
    response_time: float


class Player(Protocol):
    """A simulated participant, who knows only what the screen shows."""

    def see(self, scene: Scene, seconds: float | None) -> None:
        """A scene is up, for that long or until an answer."""

    def answer(self, buttons: Sequence[str], within_s: float | None) -> Answer | None:
        """The answer to the last scene, or None for a miss."""


class Buttons:
    """Other keys than the buttons may be the operator typing, and are never kept."""

    def __init__(self, display: Display, keys: KeySettings) -> None:
        self._display = display
        self._sides = dict.fromkeys(keys.left, "left") | dict.fromkeys(keys.right, "right")

    def presses(self, also: Sequence[str] = ()) -> list[Press]:
        """The new presses of either button, and of the keys named in ``also``."""
        presses = []
        for key, time in self._display.presses():
            if key == ESCAPE:
                raise Escaped
            if key in also and key not in BUTTONS:
                presses.append(Press(key, time))
            elif key in self._sides:
                presses.append(Press(self._sides[key], time))
        return presses
