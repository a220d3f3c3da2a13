"""What is on the screen, described with no word of how it is drawn.

Sizes and places are in degrees of visual angle, from the centre, with y upwards. Colours are
red, green and blue from 0 to 255.
"""

from dataclasses import dataclass

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)


@dataclass(frozen=True)
class Image:
    """One of the task's ``pictures``. ``size`` is its width."""

    name: str
    size: float
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Box:
    """A filled square."""

    size: float
    x: float = 0.0
    y: float = 0.0
    colour: Colour = WHITE


@dataclass(frozen=True)
class Fixation:
    """A fixation cross at the centre."""

    size: float = 0.6
    colour: Colour = WHITE


@dataclass(frozen=True)
class Text:
    """Centred text in any script, wrapped to the screen. ``size`` defaults to the study's."""

    text: str
    y: float = 0.0
    size: float | None = None
    colour: Colour = WHITE


Item = Image | Box | Fixation | Text
Scene = tuple[Item, ...]
"""Items in the order in which they are drawn."""
