"""Ten houses."""

import numpy as np
from PIL import Image

from heartlock.stimuli.drawn.canvas import Canvas


def draw_house(index: int, size: int) -> Image.Image:
    w, ridge = (np.random.default_rng(index).random(2) * 0.3 + (0.55, 0)).tolist()
    canvas = Canvas(size)
    canvas.paint(canvas.polygon([(-w, -0.2), (w, -0.2), (w, 0.8), (-w, 0.8)]), 0.7)
    canvas.paint(canvas.polygon([(-0.9, -0.2), (-ridge, -0.8), (ridge, -0.8), (0.9, -0.2)]), 0.2)
    for x in np.linspace(-w, w, 4 + index % 3)[1:-1].tolist():
        corners = [(x - 0.08, 0), (x + 0.08, 0), (x + 0.08, 0.3), (x - 0.08, 0.3)]
        canvas.paint(canvas.polygon(corners), 0.1)
    return canvas.image()
