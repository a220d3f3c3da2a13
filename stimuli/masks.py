"""Backward masks, made of pieces of both coins."""

import numpy as np
from PIL import Image

TILES = 7  # Across a mask.


def make_mask(index: int, coins: tuple[Image.Image, Image.Image]) -> Image.Image:
    """A disc of the coins' outline, tiled with turned pieces taken equally from each."""
    random = np.random.default_rng(index)
    size = coins[0].width
    side = -(-size // TILES)
    mask = Image.new("LA", (size, size))
    for place, which in enumerate(random.permutation(TILES**2) % 2):
        left, top = random.integers(size // 5, size * 4 // 5 - side, 2).tolist()
        piece = coins[which].crop((left, top, left + side, top + side))
        mask.paste(
            piece.rotate(90 * int(random.integers(4))),
            (place % TILES * side, place // TILES * side),
        )
    mask.putalpha(coins[0].getchannel("A"))
    return mask
