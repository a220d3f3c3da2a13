import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from heartlock.errors import HeartlockError
from heartlock.stimuli.library import (
    CIRCLES,
    COINS,
    FACES,
    HOUSES,
    MARKS,
    MASKS,
    Picture,
    load_pictures,
)
from heartlock.stimuli.masks import make_mask
from heartlock.stimuli.settings import StimuliSettings
from support.light import light, spread

NOWHERE = Path("no such study")


@pytest.fixture(scope="module")
def pictures():
    return load_pictures(StimuliSettings(), NOWHERE)


@pytest.mark.parametrize(
    ("names", "background"),
    [(FACES + HOUSES, 128), (CIRCLES, 128), (MARKS, 128), (COINS + MASKS, 0)],
)
@pytest.mark.parametrize("gamma", [2.2, 1.0])
def test_each_set_is_matched_within_1_percent_on_the_screen(names, background, gamma):
    pictures = load_pictures(StimuliSettings(gamma=gamma), NOWHERE)
    assert spread([pictures[name].png for name in names], background, gamma) < 0.01


@pytest.mark.parametrize(("true_gamma", "most"), [(1.0, 0.01), (2.0, 0.02), (2.4, 0.02)])
def test_the_drawn_cues_stay_close_on_a_screen_of_another_gamma(pictures, true_gamma, most):
    assert spread([pictures[name].png for name in FACES + HOUSES], 128, true_gamma) < most


def test_a_cue_is_as_bright_as_the_screen_that_it_replaces(pictures):
    assert light(pictures["face03"].png, 128) == pytest.approx(((128 / 255) ** 2.2, 0.5), rel=0.005)


@pytest.mark.parametrize("names", [FACES, HOUSES, MASKS])
def test_each_picture_is_recognised_from_a_small_shifted_noisy_copy(pictures, names):
    small = np.array(
        [pictures[name].image.resize((128, 128)).convert("L") for name in names], float
    )
    glimpses = np.roll(small, 1, axis=2) + np.random.default_rng(0).normal(0, 40, small.shape)
    errors = np.abs(glimpses[:, None] - small).mean(axis=(2, 3))
    assert errors.argmin(axis=1).tolist() == list(range(10))


def test_coins_and_masks_have_one_outline(pictures):
    assert len({pictures[name].image.getchannel("A").tobytes() for name in COINS + MASKS}) == 1


def test_a_mask_takes_equally_from_both_coins():
    coins = Image.new("LA", (320, 320), (50, 255)), Image.new("LA", (320, 320), (200, 255))
    greys = np.asarray(make_mask(3, coins))[..., 0]
    assert set(greys.ravel()) == {50, 200}
    assert (greys == 50).mean() == pytest.approx(0.5, abs=0.03)


def test_the_file_holds_the_picture_that_is_shown(pictures):
    coloured = Picture("a lab's own", Image.new("RGBA", (9, 5), (200, 30, 30, 99)))
    for picture in (coloured, *(pictures[name] for name in ("face01", "circle_blue", "tick"))):
        stored = Image.open(io.BytesIO(picture.png)).convert("RGBA")
        assert stored.tobytes() == picture.image.tobytes()


def test_another_process_draws_the_same_and_a_changed_picture_gets_another_name(pictures):
    names = ["face05", "house03", "mask02"]
    script = (
        "from heartlock.stimuli.library import *\n"
        "pictures = load_pictures(StimuliSettings(), Path('none'))\n"
        f"print(*[pictures[name].file_name for name in {names}])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [pictures[name].file_name for name in names]
    fainter = load_pictures(StimuliSettings(cue_contrast=0.3), NOWHERE)
    assert fainter["house03"].file_name != pictures["house03"].file_name


def test_half_a_set_is_refused_and_not_filled_up_with_drawings(tmp_path, pictures):
    (tmp_path / "stimuli").mkdir()
    (tmp_path / "stimuli" / "coin_1.png").write_bytes(pictures["coin_1"].png)
    with pytest.raises(HeartlockError, match=r"lacks coin_50\.png"):
        load_pictures(StimuliSettings(), tmp_path)["mask01"]


@pytest.mark.parametrize("side", [200, 316])
def test_faces_and_houses_still_match_at_their_size_on_a_coarse_screen(pictures, side):
    shown = [Picture(name, pictures[name].at_size(side, side)).png for name in FACES + HOUSES]
    assert spread(shown, 128) < 0.01
