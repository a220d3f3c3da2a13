"""Luminance and contrast as the screen shows them, and matching a picture to a target.

A picture is measured over its whole square, laid on its background, after rounding to 8 bits.
Luminance is a share of the screen's white. Contrast is RMS: the SD of luminance over its mean.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from heartlock.arrays import Floats

PRIMARIES = np.array([0.2126, 0.7152, 0.0722])  # Red, green and blue's shares of white, BT.709.
TOLERANCE = 0.004  # From the target, so that any two pictures are within 1% of each other.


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


def match(image: Image.Image, target: Light, background: int, gamma: float) -> Image.Image | None:
    """Give a grey picture (mode LA) the target's luminance and contrast, if that can be done.

    The tone curve is a straight line between logits. It keeps the order of the greys and clips
    nothing, as scaling and shifting pixel values would.
    """
    pixels = np.asarray(image).astype(np.intp)
    counts = np.bincount((pixels[..., 0] * 256 + pixels[..., 1]).ravel())
    present = np.flatnonzero(counts)
    weights = counts[present] / counts.sum()
    greys, alphas = present // 256, present % 256 / 255

    def error(curve: Floats, rounded: bool = False) -> Floats:
        shown = curve[greys] * alphas + background * (1 - alphas)
        luminance = ((shown.round() if rounded else shown) / 255) ** gamma
        mean = max(weights @ luminance, 1e-9)
        contrast = np.sqrt(weights @ (luminance - mean) ** 2) / mean
        return np.array([mean / target.luminance - 1, contrast / target.contrast - 1])

    if np.abs(error(np.arange(256.0), rounded=True)).max() < TOLERANCE:
        return image

    levels = (np.arange(256) + 2) / 259
    logits = np.log(levels / (1 - levels))
    logits -= np.average(logits[greys], weights=weights * alphas + 1e-12)

    def tone(line: Floats) -> Floats:
        return np.asarray(255 / (1 + np.exp(-np.exp(line[0]) * logits - line[1])))

    line = np.zeros(2)
    for _ in range(25):
        miss = error(tone(line))
        if np.abs(miss).max() < 1e-5:
            break
        slopes = np.transpose([error(tone(line + step)) - miss for step in 1e-5 * np.eye(2)]) / 1e-5
        line = np.clip(line - np.clip(np.linalg.lstsq(slopes, miss)[0], -0.5, 0.5), -3, 3)
    curve = tone(line)
    if np.abs(error(curve)).max() > TOLERANCE / 2:
        return None

    # Plain rounding could move a large even area by half a level, which is 1% of mid-grey's light.
    dither = np.random.default_rng(0).random(pixels.shape[:2], dtype=np.float32)
    grey = np.where(pixels[..., 1] > 0, curve[pixels[..., 0]] + dither, background)
    return Image.merge("LA", [Image.fromarray(grey.astype(np.uint8)), image.getchannel("A")])
