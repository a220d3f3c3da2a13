"""A study's pictures, by name."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from PIL import Image

from heartlock.stimuli.drawn.coins import draw_coin
from heartlock.stimuli.drawn.faces import draw_face
from heartlock.stimuli.drawn.houses import draw_house
from heartlock.stimuli.drawn.symbols import draw_circle, draw_mark
from heartlock.stimuli.masks import make_mask
from heartlock.stimuli.photometry import Light, match
from heartlock.stimuli.settings import BLACK, GREY, StimuliSettings

FACES = tuple(f"face{number:02}" for number in range(1, 11))
HOUSES = tuple(f"house{number:02}" for number in range(1, 11))
CIRCLES = ("circle_orange", "circle_blue")
MARKS = ("tick", "cross")
COINS = ("coin_1", "coin_50")
MASKS = tuple(f"mask{number:02}" for number in range(1, 11))
NAMES = FACES + HOUSES + CIRCLES + MARKS + COINS + MASKS


@dataclass(frozen=True, eq=False)
class Picture:
    """A square picture, ready to show."""

    name: str
    image: Image.Image
    """In mode RGBA."""

    @cached_property
    def png(self) -> bytes:
        file = io.BytesIO()
        stored = self.image if self.name in CIRCLES else self.image.convert("LA")
        stored.save(file, "PNG", compress_level=3)
        return file.getvalue()

    @cached_property
    def file_name(self) -> str:
        """Changes with the content, so that a dataset never confuses two versions of a picture."""
        return f"{self.name}_{hashlib.sha256(self.png).hexdigest()[:8]}.png"


class Pictures(Mapping[str, Picture]):
    """Each picture is made when it is first asked for."""

    def __init__(self, settings: StimuliSettings) -> None:
        self.settings = settings

    def __getitem__(self, name: str) -> Picture:
        if name not in NAMES:
            raise KeyError(name)
        return _drawn(name, self.settings)

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


def load_pictures(settings: StimuliSettings, study_folder: Path) -> Mapping[str, Picture]:
    """The study's pictures."""
    return Pictures(settings)


@cache
def _drawn(name: str, settings: StimuliSettings) -> Picture:
    gamma = settings.gamma
    cue, coin = Light((GREY / 255) ** gamma, settings.cue_contrast), Light(0.5**gamma, 0.6)
    if name in FACES:
        image = match(draw_face(FACES.index(name), 512), cue, GREY, gamma)
    elif name in HOUSES:
        image = match(draw_house(HOUSES.index(name), 512), cue, GREY, gamma)
    elif name in CIRCLES:
        image = draw_circle(name.removeprefix("circle_"), 256, gamma)
    elif name in MARKS:
        image = draw_mark(name, 256)
    elif name in COINS:
        image = match(draw_coin(int(name.removeprefix("coin_")), 320), coin, BLACK, gamma)
    else:
        one, fifty = (_drawn(each, settings).image.convert("LA") for each in COINS)
        image = match(make_mask(MASKS.index(name), (one, fifty)), coin, BLACK, gamma)
    return Picture(name, image.convert("RGBA"))
