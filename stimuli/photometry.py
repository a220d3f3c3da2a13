"""Luminance and contrast as the screen shows them, and matching a picture to a target.

A picture is measured over its whole square, laid on its background, after rounding to 8 bits.
Luminance is a share of the screen's white. Contrast is RMS: the SD of luminance over its mean.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from heartlock.arrays import Floats

PRIMARIES = np.array([0.2126, 0.7152, 0.0722])  # Red, green and blue's shares of white, BT.709.
TOLERANCE = 0.004  # From the target, so that any two pictures are within 1% of each other.
LIGHTNESS = 2.2  # Light looks about as bright as this root of it.
MOST_BEND = 0.85  # Under 1, so that neither the darks nor the lights are flattened.


@dataclass(frozen=True)
class Light:
    """The mean luminance and the RMS contrast of a picture."""

    luminance: float
    contrast: float


def on_background(image: Image.Image, background: int) -> Image.Image:
    """The picture as the graphics card blends it onto a plain screen."""
    screen = Image.new("RGBA", image.size, (background, background, background, 255))
    return Image.alpha_composite(screen, image.convert("RGBA")).convert("RGB")


def measure(image: Image.Image, background: int, gamma: float) -> Light:
    """Measure a picture, in colour or in grey."""
    light = (np.arange(256) / 255) ** gamma
    luminance = light[np.asarray(on_background(image, background))] @ PRIMARIES
    mean = float(luminance.mean())
    return Light(mean, float(luminance.std()) / mean if mean else 0.0)


def match(
    image: Image.Image, target: Light, background: int, gamma: float, bend: bool = False
) -> Image.Image | None:
    """Give a grey picture (mode LA) the target's luminance and contrast, if that can be done.

    The tone curve is a straight line between logits. It keeps the order of the greys and clips
    nothing, as scaling and shifting pixel values would. With ``bend`` it is bent, where that can
    equate the contrast in lightness too, so that the match better survives a screen of another
    gamma. That would flatten the subject of a photograph with a wide backdrop.
    """
    pixels = np.asarray(image).astype(np.intp)
    counts = np.bincount((pixels[..., 0] * 256 + pixels[..., 1]).ravel())
    present = np.flatnonzero(counts)
    weights = counts[present] / counts.sum()
    greys, alphas = present // 256, present % 256 / 255
    typical = target.contrast * (1 + 0.3 * target.contrast**2) / LIGHTNESS  # Of the drawn cues.
    wanted = [target.luminance, target.contrast, typical]

    def error(curve: Floats) -> Floats:
        luminance = ((curve[greys] * alphas + background * (1 - alphas)) / 255) ** gamma
        both = np.array([luminance, luminance ** (1 / LIGHTNESS)])
        means = np.maximum(both @ weights, 1e-9)
        contrasts = np.sqrt((both - means[:, None]) ** 2 @ weights) / means
        return np.asarray(np.array([means[0], *contrasts]) / wanted - 1)

    if np.abs(error(np.arange(256.0))[:2]).max() < TOLERANCE:
        return image

    levels = (np.arange(256) + 2) / 259
    logits = np.log(levels / (1 - levels))
    logits -= np.average(logits[greys], weights=weights * alphas + 1e-12)
    elbow = np.hypot(logits, 0.3) - 0.3

    def tone(line: Floats) -> Floats:
        bent = logits + (np.tanh(line[2]) * MOST_BEND * elbow if len(line) > 2 else 0)
        return np.asarray(255 / (1 + np.exp(-np.exp(line[0]) * bent - line[1])))

    line = _solve(lambda line: error(tone(line)), 3) if bend else None
    line = _solve(lambda line: error(tone(line))[:2], 2) if line is None else line
    if line is None:
        return None
    curve = tone(line)

    # Plain rounding could move a large even area by half a level, which is 1% of mid-grey's light.
    dither = np.random.default_rng(0).random(pixels.shape[:2], dtype=np.float32)
    grey = np.where(pixels[..., 1] > 0, curve[pixels[..., 0]] + dither, background)
    return Image.merge("LA", [Image.fromarray(grey.astype(np.uint8)), image.getchannel("A")])


def _solve(error: Callable[[Floats], Floats], unknowns: int) -> Floats | None:
    """By Newton's method with bounded steps. SciPy takes longer to import than this to run."""
    guess = np.zeros(unknowns)
    for _ in range(30):
        miss = error(guess)
        if np.abs(miss).max() < 1e-4:
            return guess
        slopes = np.transpose([error(guess + step) - miss for step in 1e-5 * np.eye(unknowns)])
        step = np.linalg.lstsq(slopes / 1e-5, miss)[0]
        guess = np.clip(guess - step / max(1, 2 * np.abs(step).max()), -3, 3)
    return None
