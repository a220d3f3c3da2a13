"""Hair, as strands that run between pairs of guide lines."""

from dataclasses import dataclass

import numpy as np
from PIL import ImageDraw

from heartlock.stimuli.drawn.canvas import Canvas, Layer, Points, curve, mirrored

BROAD, FINE_STRANDS = 40, 110  # In each lock.
Lock = tuple[Points, Points]
"""Its inner and outer edges, each from root to tip."""


@dataclass(frozen=True)
class Cut:
    """A hairstyle."""

    front: tuple[Lock, ...] = ()
    behind: tuple[Lock, ...] = ()
    wave: float = 0.0
    curly: bool = False
    ragged: float = 0.006


def _both(inner: Points, outer: Points) -> tuple[Lock, Lock]:
    return (inner, outer), (mirrored(inner), mirrored(outer))


def _flipped(*locks: Lock) -> tuple[Lock, ...]:
    return tuple((mirrored(inner), mirrored(outer)) for inner, outer in locks)


_SIDE_PARTING = (
    (
        [(-0.27, -0.55), (-0.05, -0.5), (0.22, -0.44), (0.43, -0.3), (0.49, -0.02)],
        [(-0.25, -0.84), (0.05, -0.93), (0.4, -0.8), (0.59, -0.48), (0.55, -0.08)],
    ),
    (
        [(-0.26, -0.55), (-0.39, -0.45), (-0.45, -0.28), (-0.49, -0.02)],
        [(-0.24, -0.84), (-0.47, -0.72), (-0.58, -0.42), (-0.55, -0.08)],
    ),
)
_NAPE = _both([(0, -0.5), (0, 0.2), (0, 0.85)], [(0.45, -0.5), (0.6, 0.2), (0.6, 0.85)])
_TEMPLES = _both(
    [(0.4, -0.52), (0.44, -0.3), (0.49, -0.02)], [(0.41, -0.58), (0.55, -0.36), (0.55, -0.08)]
)

CUTS = {
    "parted": Cut(_SIDE_PARTING),
    "long": Cut(
        _both(
            [(0, -0.57), (0.22, -0.47), (0.41, -0.18), (0.47, 0.3), (0.4, 0.88)],
            [(0, -0.87), (0.38, -0.8), (0.62, -0.35), (0.68, 0.3), (0.72, 0.86)],
        ),
        _NAPE,
    ),
    "bald": Cut(),
    "bob": Cut(
        (
            *_both(
                [(0, -0.87), (0, -0.6), (-0.01, -0.4), (-0.01, -0.22)],
                [(0, -0.87), (0.3, -0.74), (0.46, -0.48), (0.5, -0.2)],
            ),
            *_both(
                [(0, -0.86), (0.28, -0.65), (0.43, -0.25), (0.46, 0.2), (0.37, 0.55)],
                [(0, -0.88), (0.4, -0.8), (0.63, -0.35), (0.68, 0.2), (0.56, 0.57)],
            ),
        ),
        _both([(0, -0.5), (0, 0), (0, 0.58)], [(0.45, -0.5), (0.6, 0), (0.52, 0.58)]),
    ),
    "curls": Cut(
        _both(
            [(0, -0.53), (0.25, -0.51), (0.44, -0.36), (0.52, -0.03)],
            [(0, -0.93), (0.44, -0.84), (0.7, -0.45), (0.57, -0.02)],
        ),
        curly=True,
    ),
    "bun": Cut(
        _both(
            [(0, -0.57), (0.24, -0.51), (0.42, -0.3), (0.52, -0.04)],
            [(0, -0.82), (0.33, -0.75), (0.54, -0.44), (0.55, -0.08)],
        ),
        _both([(0, -0.7), (0, -0.85), (0, -0.98)], [(0.2, -0.7), (0.22, -0.88), (0.04, -0.98)]),
        ragged=0.003,
    ),
    "crop": Cut(
        (
            *_TEMPLES,
            *_both(
                [(0, -0.82), (0, -0.68), (-0.01, -0.52)],
                [(0.05, -0.83), (0.36, -0.72), (0.5, -0.44)],
            ),
        ),
        ragged=0.005,
    ),
    "waves": Cut(
        (
            (
                [(0.2, -0.57), (-0.1, -0.43), (-0.38, -0.18), (-0.48, 0.25), (-0.42, 0.74)],
                [(0.17, -0.87), (-0.3, -0.86), (-0.62, -0.4), (-0.73, 0.2), (-0.76, 0.66)],
            ),
            (
                [(0.19, -0.57), (0.35, -0.43), (0.46, -0.13), (0.48, 0.3), (0.42, 0.74)],
                [(0.16, -0.87), (0.46, -0.76), (0.64, -0.33), (0.72, 0.2), (0.75, 0.66)],
            ),
        ),
        _NAPE,
        wave=0.025,
    ),
    "receding": Cut(_TEMPLES, ragged=0.005),
    "quiff": Cut(
        (
            *_flipped(*_SIDE_PARTING),
            (
                [(0.32, -0.52), (0.36, -0.7), (0.24, -0.88), (0.02, -0.96)],
                [(-0.3, -0.48), (-0.42, -0.58), (-0.48, -0.7), (-0.45, -0.8)],
            ),
        ),
        ragged=0.007,
    ),
}


def paint_locks(
    canvas: Canvas, cut: Cut, locks: tuple[Lock, ...], grey: float, random: np.random.Generator
) -> None:
    """Paint hair, and its shadow on whatever lies beneath."""
    if not locks:
        return
    strands = [strand for lock in locks for strand in _strands(lock, cut, random)]

    def draw(pen: ImageDraw.ImageDraw, toned: bool) -> None:
        for points, tone, width in strands:
            pen.line(canvas.place(points), round(255 * tone) if toned else 255, width)

    shape = canvas.drawn(lambda pen: draw(pen, False), blur=0.002)
    tone = canvas.drawn(lambda pen: draw(pen, True), blur=0.002) / np.maximum(shape, 0.01)
    soft = canvas.blurred(shape, 0.04)
    canvas.darken(0.55 * soft)
    ring = np.sqrt(canvas.x**2 + (canvas.y + 0.15) ** 2) - 0.56
    sheen = np.exp(-np.minimum((ring / 0.09) ** 2, 20)) * canvas.bump(0, -0.55, 0.5, 0.3)
    light = (0.45 + 0.6 * soft) * (1 - 0.3 * canvas.x - 0.1 * canvas.y)
    canvas.paint(shape, light * (grey * (0.55 + 0.9 * tone) + 0.3 * sheen * tone))


def _strands(lock: Lock, cut: Cut, random: np.random.Generator) -> list[tuple[Layer, float, int]]:
    """Each strand's points, tone and width: broad ones to cover the scalp, then fine ones."""
    inner, outer = curve(lock[0], 24), curve(lock[1], 24)
    along = np.linspace(0, 1, len(inner))[:, None]
    sway = cut.wave * along**0.5 * np.array([1, 0])
    strands: list[tuple[Layer, float, int]] = []
    for number, across in enumerate(
        [*np.linspace(0.02, 0.98, BROAD), *random.random(FINE_STRANDS)]
    ):
        line = inner + across * (outer - inner) + sway * np.sin(17 * along + 3 * across)
        if number < BROAD:
            strands.append((line, 0.3, 11))
        elif cut.curly:
            for centre in line[random.integers(len(line), size=5)] + random.normal(0, 0.01, (5, 2)):
                turn = np.linspace(0, 4.5, 7) + random.uniform(0, 7)
                coil = centre + 0.026 * np.column_stack([np.cos(turn), np.sin(turn)])
                strands.append((coil, random.random(), 4))
        else:
            line = line + random.normal(0, cut.ragged, 2) * (0.4 + 2 * along**2)
            clump = 0.5 + 0.2 * np.sin(23 * across + 9 * inner[0, 0]) + random.uniform(-0.3, 0.3)
            strands.append((line[: len(line) - random.integers(3)], clump, 3))
    return strands
