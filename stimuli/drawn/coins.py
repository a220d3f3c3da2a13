"""Two coins that differ only in their numerals."""

import numpy as np
from PIL import Image, ImageDraw

from heartlock.stimuli.drawn.canvas import FINE, Canvas, Layer, Points, curve, ramp

STROKE = 0.17
_TURN = np.linspace(0, 2 * np.pi, 60)
_BOWL = [(-0.55, -0.12), (-0.34, -0.2), (-0.14, -0.1), (-0.08, 0.08), (-0.17, 0.26), (-0.37, 0.32)]
NUMERALS: dict[int, list[Points | Layer]] = {
    1: [[(-0.24, -0.31), (0.03, -0.52), (0.03, 0.31)], [(-0.24, 0.31), (0.28, 0.31)]],
    50: [
        [(-0.14, -0.49), (-0.5, -0.49), (-0.55, -0.12)],
        curve([*_BOWL, (-0.58, 0.24)]),
        np.column_stack([0.39 + 0.215 * np.cos(_TURN), -0.09 + 0.41 * np.sin(_TURN)]),
    ],
}
_C = np.column_stack([-0.27 + 0.085 * np.cos(_TURN[8:-8]), 0.61 + 0.09 * np.sin(_TURN[8:-8])])
CENT: list[Points | Layer] = [
    _C,
    [(-0.02, 0.52), (-0.13, 0.52), (-0.13, 0.7), (-0.02, 0.7)],
    [(-0.13, 0.61), (-0.04, 0.61)],
    [(0.06, 0.7), (0.06, 0.52), (0.19, 0.7), (0.19, 0.52)],
    [(0.26, 0.52), (0.4, 0.52)],
    [(0.33, 0.52), (0.33, 0.7)],
]


def draw_coin(cents: int, size: int) -> Image.Image:
    """Bright raised numerals on a darker field, in mode LA."""
    canvas = Canvas(size)
    radius, angle = np.hypot(canvas.x, canvas.y), np.arctan2(canvas.y, canvas.x)
    # The 1 is bolder, to carry nearer the ink of two digits.
    numeral = _strokes(canvas, NUMERALS[cents], STROKE * (1.35 if cents == 1 else 0.9))
    beads = ramp(0.022 - np.hypot(radius - 0.84, np.sin(24 * angle) / 28), 0.012)
    raised = np.maximum.reduce(
        [numeral, _strokes(canvas, CENT, 0.04), beads, ramp(radius - 0.9, 0.012)]
    )
    relief = 0.035 * canvas.blurred(raised, 0.012) * ramp(0.99 - radius, 0.06)
    sheen = 0.05 * np.cos(2 * angle - 1.6) * np.minimum(2 * radius, 1)
    shadow = np.roll(canvas.blurred(raised, 0.02), size // 70, (0, 1)) * (1 - raised)
    metal = (0.44 + 0.38 * raised + sheen) * (1 - 0.4 * shadow)
    canvas.paint(canvas.ellipse(0, 0, 0.99, 0.99), metal * (0.52 + 0.6 * canvas.lit(relief)))
    return canvas.image()


def _strokes(canvas: Canvas, lines: list[Points | Layer], width: float) -> Layer:
    thickness = width * FINE / canvas.pixel

    def draw(pen: ImageDraw.ImageDraw) -> None:
        for line in lines:
            points = canvas.place(line)
            pen.line(points, 255, round(thickness))
            for centre in zip(points[::2], points[1::2], strict=True):
                pen.circle(centre, thickness / 2 - 0.5, 255)

    return canvas.drawn(draw)
