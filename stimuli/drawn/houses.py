"""Ten houses, each built of flat faces and seen in perspective from the street."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PIL import Image

from heartlock.stimuli.drawn.building import Plane, Point, Scene

STOREY = 2.8  # Lengths are in metres: x along the front, y up, z away from the street.
EAVE = 0.35


@dataclass(frozen=True)
class House:
    """A design. ``roof`` is its cross-section from eave to ridge, as (inward share, height)."""

    width: float
    storeys: int
    bays: int
    door_bay: int
    wall: str
    tone: float
    roof: tuple[tuple[float, float], ...]
    ridge: str
    """Along the street, across it, or neither, for a hipped roof."""
    extras: str = ""
    depth: float = 6.0


HOUSES = (
    House(9.0, 2, 3, 1, "brick", 0.62, ((1, 3.0),), "along", "chimney hood"),
    House(7.0, 2, 2, 0, "boards", 0.78, ((1, 3.4),), "across", "shutters porch"),
    House(8.0, 1, 3, 1, "stone", 0.66, ((1, 4.2),), "along", "chimney dormers"),
    House(9.5, 2, 4, 1, "plaster", 0.76, ((1, 3.0),), "hipped", "shutters chimney hood"),
    House(7.4, 1, 3, 2, "planks", 0.7, ((0.36, 3.0), (1, 4.8)), "across", "chimney"),
    House(7.2, 3, 3, 0, "brick", 0.68, ((1, 0.25),), "hipped", "arches"),
    House(6.8, 2, 3, 1, "timber", 0.8, ((1, 4.2),), "across", "chimney"),
    House(8.6, 2, 3, 2, "stone", 0.72, ((0.25, 2.4), (1, 3.0)), "hipped", "dormers arches"),
    House(8.4, 1, 3, 0, "boards", 0.74, ((1, 3.8),), "hipped", "porch chimney"),
    House(6.4, 1, 2, 1, "plaster", 0.78, ((1, 5.0),), "across", "shutters arches"),
)


def draw_house(index: int, size: int) -> Image.Image:
    """In mode LA."""
    house, random = HOUSES[index], np.random.default_rng(index)
    w, d, h = house.width, house.depth, house.storeys * STOREY + 0.5
    scene = Scene(size, random, (w, h + house.roof[-1][1], d))
    scene.lawn()
    if "chimney" in house.extras:
        x, top = w * (0.3 if house.ridge == "along" else 0.68), h + house.roof[-1][1]
        scene.block((x, h + 1, d / 2), (0.9, top - h - 0.4, 0.7), "brick", 0.36)
        scene.block((x - 0.1, top + 0.6, d / 2 - 0.1), (1.1, 0.18, 0.9), "plaster", 0.3)
    front = scene.plane((0, 0, 0), (1, 0, 0), (0, 1, 0), 1.0)
    side = scene.plane((w, 0, 0), (0, 0, 1), (0, 1, 0), 0.66)
    for plane, length, gabled in ((side, d, "along"), (front, w, "across")):
        rise = [(share * length / 2, h + up) for share, up in house.roof if house.ridge == gabled]
        fall = [(length - u, v) for u, v in reversed(rise)]
        plane.cover(
            [(0, 0), (0, h), *rise, *fall, (length, h), (length, 0)], house.wall, house.tone
        )
        plane.box(0, 0, length, 0.4, 0.38)
        _openings(plane, house, length, plane is front, bool(rise))
        plane.shade_under([(0, h), *rise, *fall, (length, h)], 0.55)
    _roof(scene, house, h)
    if "porch" in house.extras:
        _porch(scene, -0.1, w + 0.1, 1.5, posts=house.bays + 1)
    elif "hood" in house.extras:
        door = (house.door_bay + 0.5) * w / house.bays
        _porch(scene, door - 1, door + 1, 0.9, posts=2)
    for bay in range(house.bays):
        if bay != house.door_bay and random.random() < 0.7:
            ahead = -2.0 if "porch" in house.extras else -0.6
            scene.shrub(((bay + random.uniform(0.2, 0.8)) * w / house.bays, 0.3, ahead))
    return scene.image()


def _openings(plane: Plane, house: House, length: float, is_front: bool, gabled: bool) -> None:
    bays = house.bays if is_front else 2
    for storey in range(house.storeys):
        for bay in range(bays):
            u = (bay + 0.5) * length / bays
            if is_front and storey == 0 and bay == house.door_bay:
                _door(plane, u)
            else:
                _window(plane, u, storey * STOREY + 1.15, house.extras)
    if gabled:
        _window(plane, length / 2, house.storeys * STOREY + 0.95, house.extras, height=1.2)


def _window(plane: Plane, u: float, v: float, extras: str, height: float = 1.45) -> None:
    half, top = 0.5, v + height
    if "shutters" in extras:
        for left in (u - half - 0.5, u + half + 0.1):
            plane.box(left, v, left + 0.4, top, 0.2)
            for slat in np.arange(v + 0.1, top - 0.08, 0.14).tolist():
                plane.box(left + 0.06, slat, left + 0.34, slat + 0.06, 0.34)
    if "arches" in extras:
        turn = np.linspace(0, np.pi, 12)
        for radius, grey in ((half + 0.1, 0.92), (half, 0.14)):
            plane.fill(
                [(u + radius * np.cos(a), top + 0.8 * radius * np.sin(a)) for a in turn], grey
            )
    plane.box(u - half - 0.1, v - 0.05, u + half + 0.1, top + 0.06, 0.92)
    plane.box(u - half, v, u + half, top - 0.03, 0.1)
    glint = [(u - half + 0.08, v), (u + half, top - 0.4), (u + half, v)]
    plane.fill(glint, 0.24)
    plane.box(u - 0.03, v, u + 0.03, top, 0.85)
    for bar in (0.5,) if "shutters" in extras else (0.34, 0.67):
        plane.box(u - half, v + bar * height - 0.025, u + half, v + bar * height + 0.025, 0.85)
    plane.box(u - half - 0.14, v - 0.26, u + half + 0.22, v - 0.1, 0.3)
    plane.box(u - half - 0.2, v - 0.15, u + half + 0.2, v - 0.03, 0.95)


def _door(plane: Plane, u: float) -> None:
    plane.box(u - 0.7, 0.3, u + 0.7, 2.7, 0.92)
    plane.box(u - 0.55, 0.3, u + 0.55, 2.55, 0.1)
    plane.box(u - 0.47, 0.3, u + 0.55, 2.45, 0.27)
    for left in (u - 0.36, u + 0.1):
        for low, high in ((0.5, 1.2), (1.4, 2.25)):
            plane.box(left, low, left + 0.32, high, 0.17)
    plane.box(u + 0.42, 1.26, u + 0.5, 1.34, 0.9)
    for step in range(3):
        reach, top = 0.8 + 0.12 * step, 0.33 - 0.17 * step
        plane.box(u - reach, top - 0.17, u + reach, top, 0.5)
        plane.box(u - reach, top - 0.07, u + reach, top, 0.8)


def _roof(scene: Scene, house: House, h: float) -> None:
    w, d = house.width + 2 * EAVE, house.depth + 2 * EAVE

    def ring(share: float, up: float) -> list[Point]:
        """The roof's corners at one height, from front left round to back left."""
        x = {"along": 0, "across": w / 2, "hipped": min(w, d) / 2}[house.ridge] * share - EAVE
        z = (0 if house.ridge == "across" else d / 2) * share - EAVE
        right, back, y = house.width - x, house.depth - z, h + up - 0.1 * (1 - share)
        return [(x, y, z), (right, y, z), (right, y, back), (x, y, back)]

    rings = [ring(0, 0), *(ring(*step) for step in house.roof)]
    for low, high in reversed(list(pairwise(rings))):
        if house.ridge != "along":
            scene.slope(low[1], low[2], high[2], high[1], 0.24)
        if house.ridge != "across":
            scene.slope(low[0], low[1], high[1], high[0], 0.33)
    scene.beam(rings[0][1:3] if house.ridge == "across" else rings[0][:2], 0.85)
    if house.ridge == "hipped":
        scene.beam(rings[0][1:3], 0.6)
    else:
        first, second, grey = (0, 1, 0.92) if house.ridge == "across" else (1, 2, 0.68)
        scene.beam([r[first] for r in rings] + [r[second] for r in reversed(rings)], grey)
    if "dormers" in house.extras:
        for share in (0.27, 0.73):
            _dormer(scene, house.width * share, h + 0.45, house.roof[0], d)


def _dormer(scene: Scene, x: float, y: float, pitch: tuple[float, float], depth: float) -> None:
    run = pitch[0] * depth / 2 / pitch[1]  # How far back the roof goes for each metre up.
    z = 0.5 * run - EAVE
    cheek = scene.plane((x + 0.75, y, z), (0, 0, 1), (0, 1, 0), 0.66)
    cheek.fill([(0, 0), (0, 1.4), (1.4 * run, 1.4)], 0.7)
    face = scene.plane((x, y, z), (1, 0, 0), (0, 1, 0), 1.0)
    face.fill([(-0.75, 0), (-0.75, 1.4), (0, 2), (0.75, 1.4), (0.75, 0)], 0.76)
    _window(face, 0, 0.25, "", height=1.05)
    eave, peak = (x + 0.9, y + 1.3, z - 0.1), (x, y + 2.05, z - 0.1)
    scene.slope(eave, (*eave[:2], z + 1.3 * run), (*peak[:2], z + 2.05 * run), peak, 0.22)
    scene.beam([(x - 0.9, *eave[1:]), peak, eave], 0.92)


def _porch(scene: Scene, left: float, right: float, depth: float, posts: int) -> None:
    wall = scene.plane((0, 0, 0), (1, 0, 0), (0, 1, 0), 1.0)
    wall.shade_under([(max(left, 0), 3), (right - 0.1, 3)], depth)
    for x in np.linspace(left + 0.1, right - 0.3, posts).tolist():
        scene.block((x, 0, -depth), (0.2, 2.8, 0.2), "plaster", 0.95)
    out = -depth - 0.1
    scene.plane((right, 0, 0), (0, 0, 1), (0, 1, 0), 0.66).fill(
        [(out, 2.75), (0, 3.6), (0, 2.75)], 0.8
    )
    scene.slope((left, 2.8, out), (right, 2.8, out), (right, 3.6, 0), (left, 3.6, 0), 0.3)
    scene.beam([(left, 2.8, out), (right, 2.8, out)], 0.9)
