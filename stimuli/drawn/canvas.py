"""Painting with arrays, on a square from -1 to 1 with y pointing down.

A shape is an array of coverage from 0 to 1. Greys are pixel values from 0 to 1, before matching.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

Layer = NDArray[np.floating[Any]]
Points = Sequence[tuple[float, float]]
FINE = 2  # Outlines are drawn this many times too large, to smooth their edges.
LAMP = (-0.36, -0.48, 0.8)  # Towards the light: above, to the left and in front.


def curve(points: Points, count: int = 40) -> Layer:
    """``count`` points along a Catmull-Rom spline through ``points``."""
    knots = np.array([points[0], *points, points[-1]])
    along = np.linspace(0, len(points) - 1 - 1e-9, count)
    a, b, c, d = (knots[along.astype(int) + shift] for shift in range(4))
    t = (along % 1)[:, None]
    return np.asarray(
        b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    )


def mirrored(points: Points) -> Points:
    """The same line on the other side."""
    return [(-x, y) for x, y in points]


def ramp(values: Layer, width: float) -> Layer:
    """A smooth step from 0 to 1, as ``values`` pass through zero."""
    t = np.clip(values / width + 0.5, 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


class Canvas:
    """A grey picture with transparency, painted from back to front."""

    def __init__(self, size: int) -> None:
        self.size, self.pixel = size, 2 / size
        axis = ((np.arange(size) + 0.5) * self.pixel - 1).astype(np.float32)
        self.x: Layer = axis[None, :]
        self.y: Layer = axis[:, None]
        self.grey: Layer = np.zeros((size, size), np.float32)
        """Multiplied by alpha."""
        self.alpha: Layer = np.zeros((size, size), np.float32)

    def paint(self, shape: Layer, grey: Layer | float) -> None:
        self.grey += shape * (grey - self.grey)
        self.alpha += shape * (1 - self.alpha)

    def darken(self, shape: Layer) -> None:
        self.grey *= 1 - shape

    def ellipse(self, x: float, y: float, width: float, height: float) -> Layer:
        radius = np.sqrt(((self.x - x) / width) ** 2 + ((self.y - y) / height) ** 2)
        return np.asarray(np.clip((1 - radius) * min(width, height) / self.pixel + 0.5, 0, 1))

    def bump(self, x: float, y: float, width: float, height: float) -> Layer:
        """A Gaussian hill of height 1. Off the midline, it has a twin on the other side."""
        across = sum(_bell((self.x - centre) / width) for centre in {x, -x})
        return np.asarray(across * _bell((self.y - y) / height))

    def polygon(self, points: Points | Layer, blur: float = 0) -> Layer:
        return self.drawn(lambda pen: pen.polygon(self.place(points), fill=255), blur)

    def place(self, points: Points | Layer) -> list[float]:
        """Points as a pen takes them."""
        return list(((np.asarray(points) + 1) * FINE / self.pixel).ravel().tolist())

    def drawn(self, draw: Callable[[ImageDraw.ImageDraw], None], blur: float = 0) -> Layer:
        """Whatever a pen draws in white on black."""
        sheet = Image.new("L", (self.size * FINE,) * 2)
        draw(ImageDraw.Draw(sheet))
        return self._layer(sheet.reduce(FINE), blur)

    def blurred(self, shape: Layer, blur: float) -> Layer:
        return self._layer(Image.fromarray((shape * 255).astype(np.uint8)), blur)

    def lit(self, height: Layer) -> Layer:
        """How squarely the lamp strikes a relief, from -1 to 1."""
        down, across = np.gradient(height, self.pixel)
        facing = LAMP[2] - LAMP[0] * across - LAMP[1] * down
        return np.asarray(facing / np.sqrt(1 + across**2 + down**2))

    def image(self) -> Image.Image:
        """In mode LA."""
        layers = np.dstack([self.grey / np.maximum(self.alpha, 1e-6), self.alpha])
        return Image.fromarray((layers.clip(0, 1) * 255 + 0.5).astype(np.uint8))

    def _layer(self, sheet: Image.Image, blur: float) -> Layer:
        if blur:
            sheet = sheet.filter(ImageFilter.GaussianBlur(blur / self.pixel))
        return np.asarray(sheet, np.float32) / np.float32(255)


def _bell(values: Layer) -> Layer:
    # The floor keeps products clear of subnormal numbers, on which arithmetic is very slow.
    return np.asarray(np.exp(-np.minimum(values**2 / 2, 20)))
