"""Ten faces of no real person: a lit relief of the head, with painted features and hair."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from heartlock.stimuli.drawn.canvas import Canvas, Layer, curve, mirrored, ramp
from heartlock.stimuli.drawn.hair import CUTS, paint_locks

EYE_Y = -0.03


@dataclass(frozen=True)
class Face:
    """Sizes are ratios to an average face; tones are greys."""

    cut: str
    hair: float
    width: float
    jaw: float
    length: float
    eye_gap: float
    eye_size: float
    brow: float
    nose_width: float
    nose_length: float
    mouth: float
    lips: float
    beard: str = ""
    glasses: bool = False
    age: float = 0.0

    @property
    def nose_y(self) -> float:
        return EYE_Y + 0.285 * self.nose_length

    @property
    def chin_y(self) -> float:
        return 0.73 * self.length

    @property
    def mouth_y(self) -> float:
        return self.nose_y + 0.41 * (self.chin_y - self.nose_y)


FACES = (
    Face("parted", 0.17, 0.99, 1.06, 1.02, 1.00, 0.95, 1.2, 1.00, 1.04, 1.00, 0.85),
    Face("long", 0.28, 0.95, 0.86, 0.97, 1.02, 1.10, 0.7, 0.85, 0.95, 0.95, 1.15),
    Face("bald", 0.13, 1.02, 1.10, 1.05, 0.98, 0.92, 1.4, 1.15, 1.05, 1.02, 0.90, "full", age=0.5),
    Face("bob", 0.24, 1.00, 0.95, 0.93, 1.08, 0.98, 0.7, 0.95, 0.90, 0.86, 1.20),
    Face("curls", 0.15, 1.00, 0.98, 0.98, 1.07, 1.05, 0.9, 1.32, 0.90, 1.12, 1.50),
    Face("bun", 0.20, 0.95, 0.84, 0.96, 1.00, 1.12, 0.8, 0.82, 1.00, 1.05, 1.10),
    Face("crop", 0.15, 1.04, 1.18, 1.00, 1.00, 0.88, 1.5, 1.18, 0.98, 1.04, 0.90, "moustache"),
    Face("waves", 0.32, 0.96, 0.94, 1.00, 0.97, 1.04, 0.8, 0.90, 1.04, 1.10, 1.00),
    Face("receding", 0.3, 0.99, 1.02, 1.03, 0.97, 0.86, 1.1, 1.10, 1.12, 1.0, 0.65, "", True, 1.0),
    Face("quiff", 0.22, 0.96, 0.96, 1.07, 0.95, 0.98, 1.2, 0.92, 1.10, 0.94, 1.00, "stubble"),
)


def draw_face(index: int, size: int) -> Image.Image:
    """A head and shoulders, in mode LA."""
    face, canvas, random = FACES[index], Canvas(size), np.random.default_rng(index)
    cut = CUTS[face.cut]
    paint_locks(canvas, cut, cut.behind, 0.7 * face.hair, random)
    _shoulders(canvas, face)
    _ears(canvas, face)
    head, radius = _outline(canvas, face)
    canvas.paint(head, _skin(canvas, face, radius))
    _beard(canvas, face, head, random)
    _mouth(canvas, face)
    _eyes(canvas, face, random)
    if face.glasses:
        _glasses(canvas, face)
    paint_locks(canvas, cut, cut.front, face.hair, random)
    return canvas.image()


def _outline(canvas: Canvas, face: Face) -> tuple[Layer, Layer]:
    """The head's shape, and each pixel's distance from its middle as a share of the way out."""
    w, jaw, chin = face.width, face.jaw, face.chin_y
    side = [(0.27 * w, -0.7), (0.45 * w, -0.48), (0.505 * w, -0.2), (0.5 * w, 0.08)]
    side += [(0.41 * w * jaw**0.6, 0.6 * chin), (0.19 * jaw, 0.93 * chin)]
    line = curve([(-0.27 * w, -0.7), (0, -0.77), *side, (0, chin), *mirrored(side[-1:])], 400)
    line = line[line[:, 0] >= 0]
    angles, reaches = np.arctan2(line[:, 0], -line[:, 1]), np.hypot(*line.T)
    # A few cosines fit the outline with no kinks, which the lighting would show.
    series = np.polynomial.Chebyshev.fit(np.cos(angles), reaches, 9, domain=(-1, 1))
    distance = np.sqrt(canvas.x**2 + canvas.y**2)
    steps = np.linspace(-1, 1, 2000)
    radius = distance / np.interp(-canvas.y / distance, steps, series(steps)).astype(np.float32)
    return ramp(1 - radius, 3.5 * canvas.pixel), radius


def _skin(canvas: Canvas, face: Face, radius: Layer) -> Layer:
    bump, x, y = canvas.bump, canvas.x, canvas.y
    eye_x, nose, mouth, wing = 0.215 * face.eye_gap, face.nose_y, face.mouth_y, face.nose_width
    down = np.clip((y - EYE_Y + 0.1) / (nose - EYE_Y + 0.1), 0, 1)
    ridge = (0.015 + 0.075 * down**1.4) * ramp(y - EYE_Y + 0.12, 0.2) * ramp(nose + 0.03 - y, 0.09)
    height = (
        0.42 * np.sqrt(1.03 - np.minimum(radius, 1) ** 2.8)
        + ridge / (1 + (x / (0.05 + 0.022 * down * wing)) ** 2) ** 1.5
        + 0.026 * bump(0, nose - 0.005, 0.036 * wing, 0.033)
        + 0.034 * bump(0.078 * wing, nose + 0.018, 0.022, 0.025)
        + 0.012 * face.brow * bump(eye_x - 0.02, EYE_Y - 0.14, 0.12, 0.045)
        - 0.052 * bump(eye_x - 0.015, EYE_Y - 0.01, 0.105, 0.068)
        + 0.030 * bump(eye_x, EYE_Y, 0.062, 0.042)
        + 0.026 * bump(0.28, 0.2, 0.11, 0.1)
        + 0.040 * bump(0, mouth - 0.02, 0.125, 0.085)
        - 0.004 * bump(0, (nose + mouth) / 2 + 0.015, 0.014, 0.028)
        - 0.012 * bump(0, mouth + 0.06 + 0.035 * face.lips, 0.08, 0.024)
        + 0.040 * bump(0, face.chin_y - 0.11, 0.1, 0.07)
    )
    lit = canvas.lit(height)
    fold = np.abs(x) - 0.115 * wing - 0.22 * np.sqrt(np.maximum(y - nose + 0.01, 0))
    shadows = (
        0.17 * bump(eye_x - 0.05, EYE_Y - 0.035, 0.07, 0.04)
        + 0.20 * bump(0, nose + 0.068, 0.05 * wing, 0.016)
        + 0.66 * bump(0.052 * wing, nose + 0.043, 0.017 * wing, 0.008)
        + 0.16 * bump(0.108 * wing, nose + 0.02, 0.009, 0.022)
        + (0.04 + 0.1 * face.age) * ramp(0.012 - np.abs(fold), 0.05) * bump(0, nose + 0.1, 1, 0.06)
        + (0.03 + 0.1 * face.age) * bump(eye_x, EYE_Y + 0.088, 0.05, 0.011)
        + 0.05 * face.age * bump(0, -0.36, 0.2, 0.07) * np.sin(95 * (y - 0.15 * x**2)) ** 3
    )
    gloss = np.maximum(lit - 0.8, 0) ** 3 * 9
    return np.asarray((0.34 + 0.46 * np.maximum(lit, -0.1) + gloss) * (1 - shadows))


def _shoulders(canvas: Canvas, face: Face) -> None:
    x, y, neck = canvas.x, canvas.y, 0.27 * face.jaw
    reach = neck + 0.6 * np.maximum(y - 0.62, 0) ** 2
    chin_shadow = ramp(face.chin_y + 0.06 - y - 1.3 * (x - 0.04) ** 2, 0.2)
    skin = (0.64 - 0.3 * x - 0.16 * np.minimum((x / reach) ** 2, 1)) * (1 - 0.42 * chin_shadow)
    bust = canvas.ellipse(0, 0, 1.15, 0.995)
    canvas.paint(ramp(reach - np.abs(x), 0.008) * ramp(y, 0.1) * bust, skin)
    slope = 0.68 + 0.36 * np.maximum(np.abs(x) - neck, 0) ** 0.8
    collar = np.sqrt((x / (neck + 0.01)) ** 2 + ((y - 0.66) / 0.25) ** 2) - 1
    cloth = 0.2 - 0.07 * x + 0.06 * ramp(0.16 - collar, 0.04)
    canvas.paint(ramp(y - slope, 0.008) * ramp(collar, 0.03) * bust, cloth)


def _ears(canvas: Canvas, face: Face) -> None:
    if face.cut in ("long", "bob", "waves"):
        return
    y = canvas.y - 0.07
    out = np.abs(canvas.x) - 0.51 * face.width + 0.2 * y
    radius = np.sqrt((out / 0.07) ** 2 + (y / 0.145) ** 2)
    hollow = ramp(0.68 - radius, 0.3) * ramp(0.08 - y, 0.06)
    canvas.paint(ramp(1 - radius, 0.08), (0.6 - 0.16 * canvas.x) * (1 - 0.33 * hollow))


def _beard(canvas: Canvas, face: Face, head: Layer, random: np.random.Generator) -> None:
    if not face.beard:
        return
    x, y, mouth = np.abs(canvas.x), canvas.y, face.mouth_y
    bristles = canvas.blurred(
        random.random((canvas.size // 4 + 1, canvas.size)).repeat(4, 0), 0.002
    )
    bristles = bristles[: canvas.size] - 0.5
    top = face.nose_y + 0.075 + 1.9 * x**2
    where = ramp(y - top, 0.035) * ramp(mouth - 0.015 + 0.9 * x**2 - y, 0.02) * ramp(0.21 - x, 0.05)
    if face.beard != "moustache":
        cheeks = ramp(y - mouth - 0.03 + 1.45 * x**2 + 0.25 * np.maximum(x - 0.15, 0), 0.14)
        where = np.maximum(where, cheeks * (1 - 0.9 * canvas.bump(0, mouth + 0.05, 0.11, 0.04)))
    cover = np.clip(where * (1 + 1.6 * bristles * (1.15 - where)), 0, 1) * head
    thickness = 0.3 if face.beard == "stubble" else 0.93
    canvas.paint(thickness * cover, face.hair * (1.3 - 0.6 * canvas.x + 2 * bristles))


def _mouth(canvas: Canvas, face: Face) -> None:
    across = canvas.x / (0.175 * face.mouth)
    inside, bow = np.maximum(1 - across**2, 0), np.exp(-np.minimum((across / 0.17) ** 2, 20))
    below = canvas.y - face.mouth_y + 0.008 * across**2 - 0.005 * bow
    upper, lower = face.lips * (0.042 * inside - 0.006 * bow), face.lips * 0.052 * inside**0.8
    ends = ramp(1 - np.abs(across), 0.16)
    lips = ramp(below + upper, 0.012) * ramp(lower - below, 0.018) * ends
    shine = ramp(below, 0.01) * canvas.bump(0, face.mouth_y + 0.026 * face.lips, 0.07, 0.014)
    canvas.paint(0.92 * lips, 0.41 + 0.08 * ramp(below, 0.01) + 0.2 * shine - 0.25 * canvas.x)
    canvas.darken(0.62 * ramp(0.004 - np.abs(below), 0.014) * ramp(1.04 - np.abs(across), 0.14))
    canvas.darken(0.16 * canvas.bump(0.18 * face.mouth, face.mouth_y - 0.006, 0.016, 0.016))


def _eyes(canvas: Canvas, face: Face, random: np.random.Generator) -> None:
    gap, size = 0.215 * face.eye_gap, face.eye_size
    out = np.abs(canvas.x) - gap
    across, y = out / (0.098 * size**0.5), canvas.y - EYE_Y + 0.06 * out
    arch = np.maximum(1 - across**2, 0)
    top = 0.008 - 0.046 * size * arch**0.8 * (1 - 0.14 * across)
    bottom = 0.008 + 0.025 * size * arch**0.9 * (1 + 0.2 * across)
    ends = ramp(1 - np.abs(across), 0.08)
    opening = ramp(y - top, 0.006) * ramp(bottom - y, 0.007) * ends

    centre = np.sqrt(out**2 + (canvas.y - EYE_Y + 0.005) ** 2) / 0.04
    iris = (0.14 + 0.7 * face.hair) * ramp(0.9 - centre, 0.4) * ramp(centre - 0.42, 0.14) + 0.07
    ball = 0.84 - 0.3 * np.minimum(across**2, 1) - 0.2 * canvas.x
    ball = (ball + ramp(1 - centre, 0.14) * (iris - ball)) * (
        0.5 + 0.5 * ramp(y - top - 0.01, 0.03)
    )
    canvas.paint(opening, ball)
    for side in (-gap, gap):
        canvas.paint(0.9 * canvas.ellipse(side - 0.012, EYE_Y - 0.014, 0.007, 0.007), 0.97)
    lashes = (0.0045 + 0.002 * np.clip(across, -1, 1)) / face.brow**0.7
    canvas.darken(
        0.8 * ramp(lashes - np.abs(y - top + 0.002), 0.009) * ramp(1.06 - abs(across), 0.2)
    )
    canvas.darken(0.22 * ramp(0.002 - np.abs(y - bottom), 0.008) * ends)
    canvas.darken(0.26 * ramp(0.002 - np.abs(y - top + 0.023), 0.016) * ramp(1 - abs(across), 0.5))

    along = np.clip(out / 0.135, -1.5, 1.5)
    middle = EYE_Y - 0.152 + 0.02 * face.brow + 0.028 / face.brow**0.5 * (along - 0.2) ** 2
    thickness = 0.019 * face.brow * np.clip(0.85 - 0.3 * along - 0.25 * along**2, 0, 1)
    brow = ramp(thickness - np.abs(canvas.y - middle), 0.018) * ramp(1 - np.abs(along), 0.25)
    hairs = random.random(512, np.float32)[((out + 1.2 * canvas.y) * 190).astype(int) % 512]
    canvas.paint(brow * (0.68 + 0.28 * hairs), 0.06 + 0.6 * face.hair)


def _glasses(canvas: Canvas, face: Face) -> None:
    x, y = np.abs(canvas.x), canvas.y - EYE_Y - 0.012
    lens = (((x - 0.225) / 0.17) ** 4 + (y / 0.115) ** 4) ** 0.25
    bars = ramp(0.01 - np.abs(y + 0.045), 0.006) * ramp(lens - 1, 0.03)
    frame = np.maximum(ramp(0.07 - np.abs(lens - 1), 0.04), bars * ramp(0.52 - x, 0.01))
    canvas.darken(0.22 * np.roll(canvas.blurred(frame, 0.012), (7, 4), (0, 1)))
    canvas.paint(frame, 0.1)
