import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw
from typer.testing import CliRunner

from heartlock.commands import build
from heartlock.errors import HeartlockError
from heartlock.stimuli.importing import bring_in, pictures_in
from heartlock.stimuli.library import COINS, FACES, HOUSES, MASKS, from_file, load_pictures
from heartlock.stimuli.photometry import Light, match
from heartlock.stimuli.photos import cut_out_coin, square
from heartlock.stimuli.settings import StimuliSettings
from heartlock.study import create_study
from support.light import light, spread

SETTINGS = StimuliSettings()


def photo(seed=0, size=(160, 120)):
    """Smooth blotches of colour."""
    blotches = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    for number in range(1, 11):
        photo(number).save(folder / f"Zoë [{number}].JPG")
    for litter in ("Thumbs.db", "._Zoë [1].JPG", "licence.txt"):
        (folder / litter).write_bytes(b"litter")
    return folder


def turned(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(path, quality=95, exif=exif)


def deep(image, scale, dtype):
    return Image.fromarray((np.asarray(image.convert("L")) * float(scale)).astype(dtype))


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SAVERS = {
    "turned.jpg": turned,
    "turned.tif": lambda image, path: image.rotate(90, expand=True).save(path, tiffinfo={274: 6}),
    "cmyk.jpg": lambda image, path: image.convert("CMYK").save(path, quality=95),
    "cmyk.tif": lambda image, path: image.convert("CMYK").save(path),
    "16-bit.png": lambda image, path: deep(image, 257, "<u2").save(path),
    "16-bit-big-endian.tif": lambda image, path: deep(image, 257, ">u2").save(path),
    "12-bit.tif": lambda image, path: deep(image, 16, "<u2").save(path),
    "float.tif": lambda image, path: deep(image, 1 / 255, "f4").save(path),
    "lab.tif": lambda image, path: image.convert("LAB").save(path),
    "palette.gif": lambda image, path: image.convert("L").save(path),
    "opaque-alpha.png": lambda image, path: image.convert("RGBA").save(path),
    "profile.png": lambda image, path: image.save(path, icc_profile=SRGB),
    "broken-profile.png": lambda image, path: image.save(path, icc_profile=b"nonsense"),
    "misnamed.jpg": lambda image, path: image.save(path, "WEBP", lossless=True),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_picture_gives_the_same_stimulus_however_it_was_saved(tmp_path, name):
    photo().save(tmp_path / "clean.png")
    SAVERS[name](photo(), tmp_path / name)
    clean, other = (from_file("face01", tmp_path / file, SETTINGS) for file in ("clean.png", name))
    assert np.abs(np.asarray(clean.image, int) - np.asarray(other.image))[..., 0].mean() < 1.5


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_what_is_transparent_stays_so_and_is_measured_as_background(tmp_path, mode):
    image = photo(size=(128, 128)).convert("RGBA")
    image.paste((255, 255, 255, 0), (0, 0, 40, 128))
    image.convert(mode).save(tmp_path / "cut.png")
    picture = from_file("house01", tmp_path / "cut.png", SETTINGS)
    assert picture.image.getchannel("A").getbbox()[0] == pytest.approx(160, abs=12)
    assert light(picture.png, 128) == pytest.approx((0.2195, 0.5), rel=0.005)


@given(st.integers(20, 900), st.integers(20, 900))
def test_no_shape_is_stretched_or_cut(width, height):
    left, top, right, bottom = square(Image.new("LA", (width, height), (9, 255)), 512).getbbox()
    expected = np.array([width, height]) * 512 / max(width, height)
    assert (right - left, bottom - top) == pytest.approx(expected, abs=0.5)
    assert (left + right, top + bottom) == pytest.approx((512, 512), abs=1)


@given(st.integers(0, 999), st.floats(0.15, 1), st.floats(0, 1), st.floats(1, 3))
def test_dark_pale_and_flat_pictures_all_reach_the_target(seed, span, lift, gamma):
    greys = np.asarray(photo(seed, (256, 256)).convert("L")) * span + 255 * (1 - span) * lift
    image = Image.fromarray(greys.astype(np.uint8)).convert("LA")
    matched = match(image, Light(0.5**gamma, 0.5), 128, gamma)
    luminance = (np.asarray(matched)[..., 0] / 255) ** gamma
    measured = luminance.mean(), luminance.std() / luminance.mean()
    assert measured == pytest.approx((0.5**gamma, 0.5), rel=0.005)


@pytest.mark.parametrize(
    ("box", "table"),
    [((90, 30, 190, 130), 230), ((40, 10, 220, 190), 20), ((50, 0, 249, 199), 255)],
)
def test_a_coin_is_found_on_a_table_and_fills_the_disc(box, table):
    image = Image.new("LA", (300, 200), (table, 255))
    pen = ImageDraw.Draw(image)
    pen.ellipse(box, (120, 255))
    pen.pieslice(box, 0, 180, (140, 255))
    grey, alpha = np.asarray(cut_out_coin(image, 320)).T
    assert (np.abs(grey[alpha > 0] - 130.0) < 15).mean() > 0.97
    assert (grey[alpha > 0] > 130).mean() == pytest.approx(0.5, abs=0.04)


def test_the_command_brings_in_a_set_that_the_study_then_uses(tmp_path, folder, monkeypatch):
    study = create_study(tmp_path / "study")
    monkeypatch.chdir(study.folder)
    result = CliRunner().invoke(build(), ["stimuli", "--faces", str(folder)])
    assert f"face02: {folder / 'Zoë [2].JPG'}" in result.output
    assert Image.open(study.folder / "contact-sheet.png").width > 1000
    pictures = load_pictures(SETTINGS, study.folder)
    assert pictures["face10"].png == (study.folder / "stimuli" / "face10.png").read_bytes()
    assert spread([pictures[name].png for name in FACES + HOUSES], 128) < 0.01
    relinearised = load_pictures(StimuliSettings(gamma=1), study.folder)
    assert light(relinearised["face10"].png, 128, 1) == pytest.approx((0.502, 0.5), rel=0.005)
    again = CliRunner().invoke(build(), ["stimuli", "--faces", str(folder)])
    assert "--replace" in str(again.exception)


def test_a_photographs_metadata_are_left_behind(tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "The photographer"
    photo().save(tmp_path / "a.png", exif=exif, icc_profile=SRGB)
    png = from_file("face01", tmp_path / "a.png", SETTINGS).png
    assert b"photographer" not in png
    assert b"iCCP" not in png


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), r"\[7\].JPG cannot be read"),
        (lambda path: path.write_bytes(b""), r"\[7\].JPG cannot be read"),
        (lambda path: Image.new("L", (99, 99), 40).save(path), r"\[7\].JPG .* too plain"),
        (lambda path: Image.new("LA", (99, 99)).save(path, "PNG"), "too plain"),
        (lambda path: photo(size=(3000, 40)).save(path), "too little of its square"),
        (lambda path: Image.new("1", (9200, 9200)).save(path, "PNG"), "80 million pixels"),
        (lambda path: photo(3).save(path), r"\[3\].JPG and .*\[7\].JPG are the same"),
        (lambda path: path.unlink(), "holds 9 pictures, and the task needs exactly 10"),
    ],
)
def test_one_bad_picture_is_named_and_nothing_is_stored(tmp_path, folder, spoil, words):
    spoil(folder / "Zoë [7].JPG")
    with pytest.raises(HeartlockError, match=words):
        bring_in(pictures_in(folder, FACES), SETTINGS, tmp_path)
    assert not (tmp_path / "stimuli").exists()


def test_originals_are_never_overwritten(tmp_path, folder):
    inside = folder.rename(tmp_path / "stimuli")
    with pytest.raises(HeartlockError, match="Move your originals"):
        bring_in(pictures_in(inside, FACES), SETTINGS, tmp_path, replace=True)


def test_real_photographs_are_matched_within_1_percent(tmp_path, reference_data):
    photos = reference_data / "photos"
    sources = pictures_in(photos / "faces", FACES) | pictures_in(photos / "houses", HOUSES)
    bring_in(sources | pictures_in(photos / "coins", COINS), SETTINGS, tmp_path)
    pictures = load_pictures(SETTINGS, tmp_path)
    assert spread([pictures[name].png for name in FACES + HOUSES], 128) < 0.01
    assert spread([pictures[name].png for name in COINS + MASKS], 0) < 0.01
    assert pictures["coin_1"].png == (tmp_path / "stimuli" / "coin_1.png").read_bytes()
