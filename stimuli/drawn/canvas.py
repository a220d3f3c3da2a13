"""Shapes as arrays of coverage from 0 to 1, on a square from -1 to 1 with y pointing down."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from heartlock.arrays import Singles

Points = Sequence[tuple[float, float]]
FINE = 2  # Shapes are drawn this many times too large, to smooth their edges.


class Canvas:
    """A grey picture with transparency, painted from back to front."""

    def __init__(self, size: int) -> None:
        self.size = size
        axis = ((np.arange(size) + 0.5) / size * 2 - 1).astype(np.float32)
        self.x, self.y = axis[None, :], axis[:, None]
        self.grey = np.zeros((size, size), np.float32)
        self.alpha = np.zeros((size, size), np.float32)

    def paint(self, shape: Singles, grey: Singles | float) -> None:
        self.grey += shape * (grey - self.grey)
        self.alpha += shape * (1 - self.alpha)

    def ellipse(self, x: float, y: float, width: float, height: float) -> Singles:
        radius = np.hypot((self.x - x) / width, (self.y - y) / height)
        return np.clip((1 - radius) * min(width, height) * self.size / 2 + 0.5, 0, 1)

    def polygon(self, points: Points) -> Singles:
        scaled = [
            ((x + 1) * self.size * FINE / 2, (y + 1) * self.size * FINE / 2) for x, y in points
        ]
        return self.drawn(lambda pen: pen.polygon(scaled, fill=255))

    def drawn(self, draw: Callable[[ImageDraw.ImageDraw], None], blur: float = 0) -> Singles:
        sheet = Image.new("L", (self.size * FINE,) * 2)
        draw(ImageDraw.Draw(sheet))
        sheet = sheet.reduce(FINE)
        if blur:
            sheet = sheet.filter(ImageFilter.GaussianBlur(blur * self.size / 2))
        return np.asarray(sheet, np.float32) / np.float32(255)

    def image(self) -> Image.Image:
        layers = np.dstack([self.grey / np.maximum(self.alpha, 1e-6), self.alpha])
        return Image.fromarray((layers.clip(0, 1) * 255 + 0.5).astype(np.uint8))
