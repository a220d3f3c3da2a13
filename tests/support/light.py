"""A photometer for PNG files that shares no code with the product."""

import io

import numpy as np
from PIL import Image


def light(png, background, gamma=2.2):
    """Mean luminance and RMS contrast."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"), np.float32) / 255
    shown = pixels[..., :3] * pixels[..., 3:] + background / 255 * (1 - pixels[..., 3:])
    luminance = shown**gamma @ [0.2126, 0.7152, 0.0722]
    return luminance.mean(), luminance.std() / luminance.mean()


def spread(pngs, background, gamma=2.2):
    """The greatest relative difference between two pictures, in either quantity."""
    lights = np.array([light(png, background, gamma) for png in pngs])
    return (lights.max(axis=0) / lights.min(axis=0) - 1).max()
