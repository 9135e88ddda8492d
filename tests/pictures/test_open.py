import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.errors import GlassnetError
from engine.pictures import open as pictures
from engine.pictures.open import open_picture

INK = np.zeros((48, 32), np.uint8)
INK[8:40, 8:16] = INK[32:40, 8:24] = 255  # an L, which every turn and mirror changes
PAGE = 255 - INK


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def grey(source):
    return np.asarray(open_picture(source).convert("L"), int)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM"])
def test_each_format_gives_the_same_picture(kind):
    assert abs(grey(saved(Image.fromarray(PAGE).convert("RGB"), kind)) - PAGE).mean() < 2


def test_a_heic_photo_is_turned_once():
    """The file is PAGE, stored on its side with orientation 6."""
    assert abs(grey(Path(__file__).with_name("sideways.heic")) - PAGE).mean() < 2


def test_each_kind_of_source_gives_the_same_picture(tmp_path):
    data, path = saved(Image.fromarray(PAGE)), tmp_path / "数字.PNG"
    path.write_bytes(data)
    already_read = io.BytesIO(data)
    already_read.read()
    for source in (path, str(path), data, already_read, Image.open(io.BytesIO(data))):
        assert (grey(source) == PAGE).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [PAGE, PAGE, PAGE[:, ::-1], PAGE[::-1, ::-1], PAGE[::-1], PAGE.T, np.rot90(PAGE),
             PAGE[::-1, ::-1].T, np.rot90(PAGE, -1)]
        )
    ),
)  # fmt: skip
def test_a_rotated_picture_comes_out_upright(kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert abs(grey(saved(Image.fromarray(stored), kind, exif=exif)) - PAGE).mean() < 2


def test_a_mistyped_tag_does_not_stop_the_turn():
    orientation = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + orientation + resolution_as_text + bytes(4)
    assert abs(grey(saved(Image.fromarray(np.rot90(PAGE)), "JPEG", exif=exif)) - PAGE).mean() < 2


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("tone", "expected"), [(0, PAGE), (255, INK)])
def test_ink_on_a_clear_background_stays_visible(mode, tone, expected):
    picture = Image.fromarray(np.dstack([np.full_like(INK, tone)] * 3 + [INK]))
    picture = picture.quantize() if mode == "P" else picture.convert(mode)
    assert abs(grey(saved(picture)) - expected).max() <= 3


def test_a_sheet_with_a_clear_margin_gets_no_frame():
    sheet = np.pad(np.dstack([PAGE, np.full_like(PAGE, 255)]), ((4, 4), (4, 4), (0, 0)))
    assert (grey(saved(Image.fromarray(sheet))) == np.pad(PAGE, 4, constant_values=255)).all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(kind):
    ramp = np.arange(256).reshape(16, 16)
    assert (grey(saved(Image.fromarray((ramp * 257).astype(np.uint16)), kind)) == ramp).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_picture_is_reduced(kind):
    picture = open_picture(saved(Image.new("RGB", (2000, 1500), "red"), kind), longest=200)
    assert 150 <= picture.width <= 250
    assert picture.height == pytest.approx(0.75 * picture.width, abs=1)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_200_megapixel_photo_opens():
    small = saved(Image.new("L", (16, 16), 128), "JPEG")
    size = small.index(b"\xff\xc0") + 5  # the blocks that are missing decode as grey
    photo = small[:size] + struct.pack(">HH", 12240, 16320) + small[size + 4 :]
    assert open_picture(photo).size == (1020, 765)


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    small = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(GlassnetError, match="70 megapixels"):
        open_picture(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_too_many_bytes_are_refused(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_BYTES", 2_000_000)
    with pytest.raises(GlassnetError, match="limit is 2 MB"):
        open_picture(bytes(2_000_001))


def test_errors_name_the_cause(tmp_path):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8))
    for source, cause in (
        (b"", "empty"),
        (b"hello", "not a PNG"),
        (saved(noise, "PDF"), "a PDF"),
        (b'<?xml version="1.0"?>\n<svg/>', "an SVG"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (saved(noise, "EPS"), "not a PNG"),
        (saved(noise, "JPEG")[:900], "cut short"),
        (tmp_path / "missing.png", "cannot be opened"),
        (tmp_path, "cannot be opened"),
    ):
        with pytest.raises(GlassnetError, match=cause):
            open_picture(source)


@given(st.sampled_from(["PNG", "JPEG", "WEBP", "GIF"]), st.floats(0, 0.99), st.integers(0, 255))
def test_a_damaged_file_opens_or_is_refused(kind, place, byte):
    data = bytearray(saved(Image.fromarray(PAGE), kind))
    data[int(place * len(data))] = byte
    with suppress(GlassnetError):
        assert open_picture(bytes(data)).mode in ("L", "RGB")
