"""How much a candidate looks like a beat, before the rhythm is considered.

Every feature is a ratio, and none changes when the lead is inverted. A small network weighs them;
benchmarks/heartbeats_training.py makes its weights, and must be run again if a feature changes.
"""

import math

import numpy as np

from heartlock.arrays import Singles
from heartlock.online.cardiac.bands import HIGH, MIDDLE, RATE, SLOPE
from heartlock.online.cardiac.compiled import State, at, quick
from heartlock.online.cardiac.shapes import HERALD, MEMORY_BEATS, REACH, TINY, overlap

FEATURES, FIRST, SECOND = 112, 48, 16
"""The widths of the network's layers."""
BLOCK, BLOCKS = 12, 12
"""The surroundings are measured in this many blocks of this many steps."""
PEAKS = 32

LOOKS = np.dtype(
    [
        ("features", "f4", FEATURES),
        ("first", "f4", FIRST),
        ("second", "f4", SECOND),
        ("blocks", "f4", (3, BLOCKS)),
        ("own", "f4", 3),
        ("floor", "f4", 3),
        ("beat_height", "f8"),  # of the envelope, at recent beats
        ("other_height", "f8"),  # and at recent candidates that were not beats
        ("beat_likeness", "f8"),
        ("beat_noise", "f8"),
        ("least_noise", "f8"),  # in the quietest spell of the last minutes
        ("clutter", "f8"),
        ("misfit", "f8"),
        ("peak_time", "i8", PEAKS),
        ("peak_height", "f4", PEAKS),
        ("peaks", "i8"),
    ],
    align=True,
)


@quick
def _versus(one: float, other: float) -> float:
    """A ratio, squeezed into -1 to 1."""
    return (one - other) / (one + other + TINY)


@quick
def measure_noise(looks: State, shapes: State, front: State, centre: int) -> float:
    """Set each band's weight, and return the size of the noise against the candidate's."""
    for band in range(3):
        own = np.float32(0)
        for i in range(2 * BLOCK):
            own += abs(front.bands[band, at(centre - BLOCK + i)])
        own = own / (2 * BLOCK) + TINY
        inverse, count = 0.0, TINY
        for block in range(BLOCKS):
            # One block follows the candidate, and the rest go back from it.
            start = centre + 14 if block == 0 else centre - BLOCK * (block + 1) - 4
            total = np.float32(0)
            for i in range(BLOCK):
                total += abs(front.bands[band, at(start + i)])
            looks.blocks[band, block] = total / BLOCK
            inverse += float((total > 0) / (total / BLOCK + 0.02 * own))
            count += total > 0
        # The harmonic mean is little moved by the blocks that hold other beats.
        looks.own[band], looks.floor[band] = own, count / max(inverse, float(TINY / (0.02 * own)))
    noise = signal = TINY
    for band in range(3):
        floor = looks.floor[band] + 0.1 * looks.own[band]
        shapes.weight[band] = (looks.own[MIDDLE] / floor) ** 2 / 100
        noise += shapes.weight[band] * looks.floor[band] ** 2
        signal += shapes.weight[band] * looks.own[band] ** 2
    return min(1.0, math.sqrt(noise / signal))


@quick
def describe(looks: State, shapes: State, front: State, centre: int, noise: float) -> None:
    """Fill in the features, and remember this candidate for those of the next."""
    _describe_wave(looks, front, centre)
    _describe_match(looks, shapes, shapes.usual, 55)
    _describe_match(looks, shapes, shapes.best, 72)
    _describe_height(looks, front, centre)
    out = looks.features
    out[100] = _versus(noise, looks.least_noise)
    out[101] = _versus(looks.beat_noise, looks.least_noise)
    out[102] = 2 * looks.beat_noise
    out[103] = looks.beat_likeness
    out[104], out[105] = looks.clutter, looks.misfit
    herald = shapes.likeness[HERALD]
    out[106], out[107], out[108] = herald, herald**3, shapes.share[HERALD]
    out[109] = max(0, herald - shapes.likeness[shapes.best])
    out[110] = max(0, herald - shapes.likeness[shapes.usual]) * shapes.share[HERALD]
    out[111] = _versus(shapes.energy[HERALD, MIDDLE], 0.1 * shapes.energy[shapes.usual, MIDDLE])
    # Tall candidates that match nothing well are the sign of a moving electrode.
    tall = min(1.0, front.envelope[centre] / (looks.beat_height + TINY))
    best, usual = max(0, shapes.likeness[shapes.best]), max(0, shapes.likeness[shapes.usual])
    looks.clutter += 0.1 * (tall * (1 - best**3) - looks.clutter)
    looks.misfit += 0.03 * (tall * (1 - usual**3) - looks.misfit)


@quick
def _describe_wave(looks: State, front: State, centre: int) -> None:
    """Features 0 to 54: the slope from 175 ms before to 150 ms after, and the unrest around."""
    out, own, slope = looks.features, looks.own, front.bands[SLOPE]
    bend = np.float32(0)
    for i in range(16):
        value = front.bands[MIDDLE, at(centre - 8 + i)]
        bend += value * abs(value)
    scale = np.float32((0.25 if bend > 0 else -0.25) / own[SLOPE])
    for i in range(33):
        pair = slope[at(centre - 35 + 2 * i)] + slope[at(centre - 34 + 2 * i)]
        out[i] = min(np.float32(2), max(np.float32(-2), scale * pair))
    for block in range(8):
        out[33 + block] = _versus(looks.blocks[SLOPE, block], 0.5 * own[SLOPE])
        out[41 + block] = _versus(looks.blocks[HIGH, block], 0.5 * own[HIGH])
    for band in range(3):
        out[49 + band] = _versus(3 * looks.floor[band], own[band])
    out[52] = 2 * _versus(own[HIGH], own[MIDDLE])
    out[53] = 2 * _versus(own[SLOPE], own[MIDDLE])
    out[54] = _versus(looks.floor[SLOPE], 3 * looks.floor[HIGH])


@quick
def _describe_match(looks: State, shapes: State, kind: int, start: int) -> None:
    """17 features: how the candidate compares with one template, and how well known that is."""
    out = looks.features[start:]
    for band in range(3):
        (product, power), energy = overlap(shapes, kind, band), shapes.energy[kind, band]
        root, size = math.sqrt(power), math.sqrt(energy)
        out[band] = product / (root * size + TINY)
        out[3 + band] = _versus(root, size)
        out[6 + band] = _versus(max(product, 0), energy)
        out[9 + band] = _versus(12 * looks.floor[band], size)
    out[12], out[13] = shapes.likeness[kind], shapes.likeness[kind] ** 3
    out[14], out[15] = shapes.share[kind], shapes.count[kind] / MEMORY_BEATS
    out[16] = abs(shapes.lag[kind]) / REACH


@quick
def _describe_height(looks: State, front: State, centre: int) -> None:
    """Features 89 to 99: its height against what came before it and what is coming.

    Most do not depend on earlier decisions, so that a detector that has gone wrong comes back.
    """
    out, height, time = looks.features, front.envelope[centre], front.origin + centre
    near = cycle = first = second = third = ahead = steep = 0.0
    for slot in range(PEAKS):
        age, other = time - looks.peak_time[slot], looks.peak_height[slot]
        if age < 0.45 * RATE:
            near = max(near, other)
        if age < 1.5 * RATE:
            cycle = max(cycle, other)
        if age < 4 * RATE:
            third = max(third, min(second, other))
            second = max(second, min(first, other))
            first = max(first, other)
    for i in range(15):
        ahead = max(ahead, 2 * front.strength[at(centre + 12 + i)])
    for i in range(8):
        steep = max(steep, 2 * abs(front.bands[SLOPE, at(centre + 23 + i)]))
    beat, rest = looks.beat_height, looks.other_height
    for i, reference in enumerate((near, cycle, second, third, ahead, steep, beat, 2 * rest)):
        out[89 + i] = _versus(height, reference)
    out[97], out[98] = _versus(cycle, beat), _versus(3 * rest, beat)
    out[99] = min(1.0, looks.peaks / 8)
    slot = looks.peaks % PEAKS
    looks.peak_time[slot], looks.peak_height[slot] = time, height
    looks.peaks += 1


@quick
def log_odds(looks: State, weights: Singles) -> float:
    """Run the network. Each unit's weights are followed by its bias."""
    second = FIRST * (FEATURES + 1)
    last = second + SECOND * (FIRST + 1)
    _layer(weights, 0, looks.features, looks.first)
    _layer(weights, second, looks.first, looks.second)
    total = weights[last + SECOND]
    for i in range(SECOND):
        total += weights[last + i] * looks.second[i]
    return float(total)


@quick
def _layer(weights: Singles, start: int, inputs: Singles, out: Singles) -> None:
    # Four units at a time keep the processor's multipliers busy.
    row = len(inputs) + 1
    for unit in range(0, len(out), 4):
        one = two = three = four = np.float32(0)
        here = start + unit * row
        for i in range(len(inputs)):
            one += weights[at(here + i)] * inputs[i]
            two += weights[at(here + row + i)] * inputs[i]
            three += weights[at(here + 2 * row + i)] * inputs[i]
            four += weights[at(here + 3 * row + i)] * inputs[i]
        for step, total in enumerate((one, two, three, four)):
            out[unit + step] = max(total + weights[at(here + (step + 1) * row - 1)], np.float32(0))
