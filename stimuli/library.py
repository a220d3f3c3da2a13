"""A study's pictures, by name: its own where it has brought some in, and the drawn ones."""

import hashlib
import io
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from PIL import Image

from heartlock.errors import HeartlockError
from heartlock.stimuli.drawn.coins import draw_coin
from heartlock.stimuli.drawn.faces import draw_face
from heartlock.stimuli.drawn.houses import draw_house
from heartlock.stimuli.drawn.symbols import draw_circle, draw_mark
from heartlock.stimuli.masks import make_mask
from heartlock.stimuli.photometry import Light, match
from heartlock.stimuli.photos import cut_out_coin, pixels_in, read_photo, square
from heartlock.stimuli.settings import BLACK, GREY, StimuliSettings

FACES = tuple(f"face{number:02}" for number in range(1, 11))
HOUSES = tuple(f"house{number:02}" for number in range(1, 11))
CIRCLES = ("circle_orange", "circle_blue")
MARKS = ("tick", "cross")
COINS = ("coin_1", "coin_50")
MASKS = tuple(f"mask{number:02}" for number in range(1, 11))
NAMES = FACES + HOUSES + CIRCLES + MARKS + COINS + MASKS

FOLDER = "stimuli"  # In the study's folder.
CUE_SIZE, SYMBOL_SIZE, COIN_SIZE = 512, 256, 320
# Of the files that a lab's own task names: the longer side of each, and all of them together.
LONGEST_PX, MOST_PIXELS = 1920, 200_000_000


@dataclass(frozen=True, eq=False)
class Picture:
    """A picture, ready to show."""

    name: str
    image: Image.Image
    """In mode RGBA."""
    rematch: Callable[[Image.Image], Image.Image | None] | None = None
    """Of a matched picture: gives a grey copy of another size the same light."""

    @property
    def tallness(self) -> float:
        """Its height over its width."""
        return self.image.height / self.image.width

    def at_size(self, width: int, height: int) -> Image.Image:
        """As it is shown. Shrinking takes more contrast from a house than from a face."""
        image = self.image.resize((width, height), Image.Resampling.LANCZOS)
        matched = self.rematch and self.rematch(image.convert("LA"))
        return matched.convert("RGBA") if matched else image

    @cached_property
    def png(self) -> bytes:
        """With no metadata: a photograph's may name a person or a place."""
        file, stored = io.BytesIO(), self.image.convert("LA")
        if stored.convert("RGBA").tobytes() != self.image.tobytes():
            opaque = self.image.getchannel("A").getextrema() == (255, 255)
            stored = self.image.convert("RGB" if opaque else "RGBA")
        stored.info.clear()
        stored.save(file, "PNG", compress_type=zlib.Z_RLE)  # Quicker, and smaller for photos.
        return file.getvalue()

    @cached_property
    def file_name(self) -> str:
        """Changes with the content, so that a dataset never confuses two versions of a picture."""
        return f"{self.name}_{hashlib.sha256(self.png).hexdigest()[:8]}.png"


class Pictures(Mapping[str, Picture]):
    """Each picture is made when it is first asked for."""

    def __init__(self, settings: StimuliSettings, study_folder: Path) -> None:
        self._settings, self._study_folder = settings, study_folder
        self._made: dict[str, Picture] = {}

    def __getitem__(self, name: str) -> Picture:
        if name not in NAMES:
            raise KeyError(name)
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)

    def _make(self, name: str) -> Picture:
        if name in MASKS:
            coins = self[COINS[0]].image.convert("LA"), self[COINS[1]].image.convert("LA")
            return _matched(name, make_mask(MASKS.index(name), coins), self._settings, name)
        kind = next((kind for kind in (FACES, HOUSES, COINS) if name in kind), ())
        files = [own_file(self._study_folder, each) for each in kind]
        missing = [file.name for file in files if not file.is_file()]
        if len(missing) == len(files):
            return _drawn(name, self._settings)
        if missing:
            raise HeartlockError(
                f"{files[0].parent} lacks {', '.join(missing)}. Bring the set in again with "
                "'heartlock stimuli --replace', or delete the rest of it to use the drawn pictures."
            )
        return from_file(name, own_file(self._study_folder, name), self._settings)


def load_pictures(settings: StimuliSettings, study_folder: Path) -> Mapping[str, Picture]:
    """The study's pictures. Asking for one raises HeartlockError if its file cannot be used."""
    return Pictures(settings, study_folder)


def pictures_named(
    names: Sequence[str], settings: StimuliSettings, study_folder: Path
) -> dict[str, Picture]:
    """Pictures of the study's set, and files relative to its folder, which are not matched."""
    files = {name: study_folder / name for name in names if name not in NAMES}
    if (pixels := sum(pixels_in(file, LONGEST_PX) for file in files.values())) > MOST_PIXELS:
        raise HeartlockError(
            f"The task's {len(files)} pictures have {pixels / 1e6:.0f} million pixels together, "
            f"and the limit is {MOST_PIXELS / 1e6:.0f}. Save them at the size that they are shown."
        )
    library = Pictures(settings, study_folder)
    return {name: _unmatched(files[name]) if name in files else library[name] for name in names}


def own_file(study_folder: Path, name: str) -> Path:
    """Where a study keeps its own picture of that name."""
    return study_folder / FOLDER / f"{name}.png"


def background(name: str) -> int:
    """The pixel value that a picture is shown on."""
    return BLACK if name in COINS + MASKS else GREY


def from_file(
    name: str, path: Path, settings: StimuliSettings, zoom: float = 1, oval: bool = False
) -> Picture:
    """Size and match a file's picture. One that is sized and matched already is left as it is."""
    # A coin may be a small part of its photograph.
    longest = 8 * COIN_SIZE if name in COINS else round(2 * CUE_SIZE * zoom)
    photo = read_photo(path, longest).convert("LA")
    image = cut_out_coin(photo, COIN_SIZE) if name in COINS else square(photo, CUE_SIZE, zoom, oval)
    return _matched(name, image, settings, str(path))


def _unmatched(path: Path) -> Picture:
    return Picture("".join(filter(str.isalnum, path.stem)), read_photo(path, LONGEST_PX))


@cache
def _drawn(name: str, settings: StimuliSettings) -> Picture:
    if name in CIRCLES:
        return Picture(name, draw_circle(name.removeprefix("circle_"), SYMBOL_SIZE, settings.gamma))
    if name in MARKS:
        return Picture(name, draw_mark(name, SYMBOL_SIZE).convert("RGBA"))
    if name in FACES:
        image = draw_face(FACES.index(name), CUE_SIZE)
    elif name in HOUSES:
        image = draw_house(HOUSES.index(name), CUE_SIZE)
    else:
        image = draw_coin(int(name.removeprefix("coin_")), COIN_SIZE)
    return _matched(name, image, settings, name, bend=name not in COINS)


def _matched(
    name: str, image: Image.Image, settings: StimuliSettings, source: str, bend: bool = False
) -> Picture:
    if background(name) == GREY:
        key, target = "cue", Light((GREY / 255) ** settings.gamma, settings.cue_contrast)
    else:
        key, target = "coin", Light(settings.coin_luminance, settings.coin_contrast)
    to_target = partial(match, target=target, background=background(name), gamma=settings.gamma)
    matched = to_target(image, bend=bend)
    if matched is None:
        raise HeartlockError(
            f"{source} cannot be given a contrast of {target.contrast}: it is too plain, or fills "
            f"too little of its square. Crop it, or lower stimuli.{key}_contrast in study.toml."
        )
    return Picture(name, matched.convert("RGBA"), to_target)
