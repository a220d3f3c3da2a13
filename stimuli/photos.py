"""A picture file as people save it, read, and made into a square of the right size."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageFilter, ImageOps

from heartlock.errors import HeartlockError
from heartlock.stimuli.drawn.canvas import Canvas, ramp

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = ".png .jpg .jpeg .jfif .tif .tiff .bmp .gif .webp .pgm .ppm".split()  # noqa: SIM905
MOST_PIXELS = 80_000_000
FULL_SCALES = (1, 255, 4095, 65535)
COIN_RADIUS = 0.99
SEARCH_SIZE = 120


def read_photo(path: Path, longest: int) -> Image.Image:
    """Upright, in sRGB and mode RGBA, and shrunk if it is over ``longest`` pixels across."""
    with _opened(path) as file:
        # A JPEG can be decoded at a half, a quarter or an eighth of its size, for far less work.
        file.draft(None, _shrunk(file.size, longest))
        ImageOps.exif_transpose(file, in_place=True)
        image = _eight_bit(file)
        image = image.resize(_shrunk(image.size, longest), Image.Resampling.LANCZOS, reducing_gap=2)
        return _in_srgb(image, file.info.get("icc_profile"))


def pixels_in(path: Path, longest: int) -> int:
    """Of what ``read_photo`` would give, from the file's header alone."""
    with _opened(path) as file:
        return math.prod(_shrunk(file.size, longest))


def square(image: Image.Image, size: int, zoom: float = 1, oval: bool = False) -> Image.Image:
    """Fit the longer side to the square, then enlarge by ``zoom`` about the middle."""
    side = max(image.size) / zoom
    across, down = (max(0.0, length - side) / 2 for length in image.size)
    box = (across, down, image.width - across, image.height - down)
    width, height = (max(1, round(min(length / side, 1) * size)) for length in image.size)
    result = Image.new("LA", (size, size))
    scaled = image.resize((width, height), Image.Resampling.LANCZOS, box)
    result.paste(scaled, ((size - width) // 2, (size - height) // 2))
    if oval:
        canvas = Canvas(size)
        aperture = ramp(0.97 - np.hypot(canvas.x / 0.78, canvas.y), 0.06)
        alpha = np.asarray(result.getchannel("A")) * aperture
        result.putalpha(Image.fromarray(alpha.round().astype(np.uint8)))
    return result


def cut_out_coin(image: Image.Image, size: int) -> Image.Image:
    """Find the coin and fill a disc with it, so that neither size nor outline gives it away."""
    disc = Canvas(size).ellipse(0, 0, COIN_RADIUS, COIN_RADIUS)
    outline = Image.fromarray((disc * 255 + 0.5).astype(np.uint8))
    alpha = image.getchannel("A")
    if alpha.tobytes() == outline.tobytes():
        return image
    cut_out = np.asarray(alpha).min() == 0
    box = (cut_out and alpha.point(lambda a: 255 * (a > 127)).getbbox()) or _circle(image)
    coin = image.crop(box).resize((size, size), Image.Resampling.LANCZOS).convert("L")
    coin.putalpha(outline)
    return coin


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield file
    except Image.DecompressionBombError:
        raise HeartlockError(f"{path} has over 80 million pixels. Save a smaller copy.") from None
    except FileNotFoundError:
        raise HeartlockError(f"There is no picture {path}.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise HeartlockError(
            f"{path} cannot be read as a picture ({error}). Save it as PNG or JPEG."
        ) from None


def _shrunk(size: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _eight_bit(image: Image.Image) -> Image.Image:
    """In a mode that can be resampled."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
        full = next((scale for scale in FULL_SCALES if scale >= values.max()), values.max())
        return Image.fromarray((values * (255 / full)).round().astype(np.uint8))
    plain = image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data
    return image if plain else image.convert("RGBA")


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and image.mode != "L":
        with suppress(ImageCms.PyCMSError):  # Viewers, too, ignore a broken profile.
            own, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            image = ImageCms.profileToProfile(image, own, srgb, outputMode=mode) or image
    return image.convert("RGBA")


def _circle(image: Image.Image) -> tuple[int, int, int, int]:
    """The box round the plainest large circle, by a Hough transform along the gradient."""
    scale = max(image.size) / SEARCH_SIZE
    small = image.convert("L").resize([max(2, round(length / scale)) for length in image.size])
    down, across = np.gradient(np.asarray(small.filter(ImageFilter.GaussianBlur(1)), float))
    edge = np.hypot(down, across) + 1e-9
    rows, columns = np.indices(edge.shape)
    best, found = 0.0, (0, 0, *image.size)
    for radius in np.arange(0.15, 0.52, 0.006) * min(small.size):
        reach = np.array([-radius, radius])[:, None, None] / edge
        ys, xs = (rows + reach * down).round(), (columns + reach * across).round()
        inside = (ys >= 0) & (ys < small.height) & (xs >= 0) & (xs < small.width)
        votes = np.zeros(edge.shape)
        weights = np.broadcast_to(edge, inside.shape)[inside]
        np.add.at(votes, (ys[inside].astype(int), xs[inside].astype(int)), weights)
        votes = np.lib.stride_tricks.sliding_window_view(np.pad(votes, 1), (3, 3)).sum(axis=(2, 3))
        if votes.max() > best:
            best, (y, x) = votes.max(), np.add(divmod(int(votes.argmax()), small.width), 0.5)
            near = 0.98 * radius
            left, top, right, bottom = np.array([x - near, y - near, x + near, y + near]) * scale
            found = (round(left), round(top), round(right), round(bottom))
    return found
