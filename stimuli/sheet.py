"""The contact sheet: every picture on its background, with its measured light."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from heartlock.errors import HeartlockError
from heartlock.stimuli.library import (
    CIRCLES,
    COINS,
    FACES,
    HOUSES,
    MARKS,
    MASKS,
    Picture,
    background,
)
from heartlock.stimuli.photometry import Light, measure, on_background

MATCHED_SETS = {
    "Faces and houses": FACES + HOUSES,
    "Circles": CIRCLES,
    "Tick and cross": MARKS,
    "Coins and masks": COINS + MASKS,
}
ROWS = (FACES, HOUSES, CIRCLES + MARKS + COINS, MASKS)
TILE, GAP, CAPTION = 176, 6, 38


def measure_all(pictures: Mapping[str, Picture], gamma: float) -> dict[str, Light]:
    """Each picture's light, measured from its final pixels."""
    return {name: measure(each.image, background(name), gamma) for name, each in pictures.items()}


def summary(lights: Mapping[str, Light]) -> list[str]:
    """For each matched set, its light and the greatest difference between two of its pictures."""
    lines = [f"{'':18}{'Luminance':>10}{'Spread':>8}{'Contrast':>11}{'Spread':>8}"]
    for title, names in MATCHED_SETS.items():
        line = f"{title:18}"
        for width, quantity in ((10, "luminance"), (11, "contrast")):
            values = [getattr(lights[name], quantity) for name in names]
            line += f"{sum(values) / len(values):{width}.3f}{max(values) / min(values) - 1:8.2%}"
        lines.append(line)
    return lines


def write_sheet(path: Path, pictures: Mapping[str, Picture], lights: Mapping[str, Light]) -> None:
    """Write the sheet as a PNG."""
    step, font = TILE + GAP, ImageFont.load_default(13)
    sheet = Image.new("RGB", (len(FACES) * step + GAP, len(ROWS) * (step + CAPTION) + GAP), "white")
    pen = ImageDraw.Draw(sheet)
    for row, names in enumerate(ROWS):
        for column, name in enumerate(names):
            x, y, light = GAP + column * step, GAP + row * (step + CAPTION), lights[name]
            shown = on_background(pictures[name].image, background(name))
            sheet.paste(shown.resize((TILE, TILE), Image.Resampling.LANCZOS), (x, y))
            figures = f"lum. {light.luminance:.3f}, contrast {light.contrast:.3f}"
            pen.multiline_text((x, y + TILE + 3), f"{name}\n{figures}", "black", font)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        sheet.save(path, "PNG", compress_level=3)
    except OSError as error:
        raise HeartlockError(f"The contact sheet cannot be written: {error}") from None
