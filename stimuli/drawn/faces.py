"""Ten faces."""

import numpy as np
from PIL import Image

from heartlock.stimuli.drawn.canvas import Canvas


def draw_face(index: int, size: int) -> Image.Image:
    width, eyes, mouth, hair = np.random.default_rng(index).random(4).tolist()
    canvas = Canvas(size)
    canvas.paint(canvas.ellipse(0, -0.15, 0.6 + 0.15 * hair, 0.8), 0.15)
    canvas.paint(canvas.ellipse(0, 0.15, 0.48 + 0.1 * width, 0.75), 0.7 - 0.3 * canvas.x**2)
    for side in (-1, 1):
        canvas.paint(canvas.ellipse(side * (0.18 + 0.08 * eyes), 0, 0.09, 0.045), 0.1)
    canvas.paint(canvas.ellipse(0, 0.52, 0.13 + 0.1 * mouth, 0.04), 0.3)
    return canvas.image()
