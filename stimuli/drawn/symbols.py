"""The two circles, and the tick and the cross. Each pair gives the same light by construction."""

from itertools import pairwise, product

import numpy as np
from PIL import Image

from heartlock.stimuli.drawn.canvas import Canvas, Layer
from heartlock.stimuli.photometry import PRIMARIES

ORANGE = (255, 130, 0)
STROKES = {
    "tick": [[(-0.78, 0.08), (-0.28, 0.66), (0.78, -0.68)]],
    "cross": [[(-0.62, -0.62), (0.62, 0.62)], [(-0.62, 0.62), (0.62, -0.62)]],
}
INK = 0.19  # The share of its square that a tick or a cross covers.


def draw_circle(colour: str, size: int, gamma: float) -> Image.Image:
    """An orange disc, or a blue one of the same luminance."""
    blues = np.array([(red, green, 255) for red, green in product(range(20, 60), range(256))])
    wanted = (np.array(ORANGE) / 255) ** gamma @ PRIMARIES
    blue = blues[np.abs((blues / 255) ** gamma @ PRIMARIES - wanted).argmin()]
    image = Image.new("RGBA", (size, size), ORANGE if colour == "orange" else tuple(blue.tolist()))
    disc = Canvas(size).ellipse(0, 0, 0.99, 0.99)
    image.putalpha(Image.fromarray((disc * 255 + 0.5).astype(np.uint8)))
    return image


def draw_mark(name: str, size: int) -> Image.Image:
    """A white tick or cross, with strokes as thick as it takes to cover the same area."""
    canvas = Canvas(size)
    distance: Layer = np.full((size, size), np.inf, np.float32)
    for (x0, y0), (x1, y1) in (ends for stroke in STROKES[name] for ends in pairwise(stroke)):
        x, y, dx, dy = canvas.x - x0, canvas.y - y0, x1 - x0, y1 - y0
        along = np.clip((x * dx + y * dy) / (dx**2 + dy**2), 0, 1)
        distance = np.minimum(distance, np.hypot(x - along * dx, y - along * dy))
    thin, thick = 0.0, 0.5
    for _ in range(16):
        width = (thin + thick) / 2
        shape = np.clip((width - distance) * size / 2, 0, 1)
        thin, thick = (width, thick) if shape.mean() < INK else (thin, width)
    canvas.paint(shape, 0.95)
    return canvas.image()
