"""Opening a picture file as a person would see it: upright, opaque, and of a workable size."""

import io
import re
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ..errors import GlassnetError

Source = Path | str | bytes | BinaryIO | Image.Image
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "TIFF", "PPM")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".heic", ".heif"),
    *(".bmp", ".gif", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm"),
)
OTHER_FILES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself. Fetch it: git lfs pull",
    rb"%PDF": "a PDF document. Export its page as PNG or JPEG",
    rb"(?is)\W*<(\?xml.*<|!--.*<)?(!doctype )?svg": "an SVG drawing. Export it as PNG",
    rb"(?i)\W*<(!doctype )?html": "a web page, saved in place of the file. Download it again",
}
"""What people bring by mistake, by how it begins."""
HEAD = 1024
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation. Pillow's exif_transpose rewrites every tag, and fails on a mistyped one."""
LONGEST = 1024
MOST_BYTES = 200_000_000
MOST_JPEG_PIXELS = 260_000_000
"""A JPEG can be decoded at an eighth of its size, so it may be larger than the rest."""
MOST_PIXELS = 70_000_000

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow's own limit would refuse a 200-megapixel photo. It refuses at twice this number.
Image.MAX_IMAGE_PIXELS = MOST_JPEG_PIXELS // 2
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


def open_picture(source: Source, longest: int = LONGEST) -> Image.Image:
    """The picture in mode L or RGB, its longest side at most a quarter above `longest`."""
    try:
        with ExitStack() as files:
            picture = source if isinstance(source, Image.Image) else _open(source, longest, files)
            return _as_seen(picture, longest)
    except (GlassnetError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large() from None
    except UnidentifiedImageError:
        raise GlassnetError(
            "This is not a PNG, JPEG, WebP, AVIF, HEIC, BMP, GIF, TIFF, PGM or PPM picture."
        ) from None
    except Exception as error:  # each decoder has its own kinds of error for a broken file
        if isinstance(error, OSError) and error.filename:
            raise GlassnetError(f"The picture cannot be opened: {error.strerror}.") from None
        raise GlassnetError("The picture is damaged or cut short.") from None


def other_file(head: bytes) -> str | None:
    """What a file that begins so is, and what to do about it, if it is one of OTHER_FILES."""
    return next((what for start, what in OTHER_FILES.items() if re.match(start, head)), None)


def _open(source: Path | str | bytes | BinaryIO, longest: int, files: ExitStack) -> Image.Image:
    file: BinaryIO
    if isinstance(source, Path | str):
        file = files.enter_context(Path(source).open("rb"))  # noqa: SIM115
    else:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
    if not file.seekable():
        file = io.BytesIO(file.read(MOST_BYTES + 1))
    length = file.seek(0, io.SEEK_END)
    if length > MOST_BYTES:
        raise GlassnetError(f"The picture is too large: the limit is {MOST_BYTES // 10**6} MB.")
    if not length:
        raise GlassnetError("The file is empty.")
    file.seek(0)
    if what := other_file(file.read(HEAD)):
        raise GlassnetError(f"This is {what}.")
    picture = Image.open(file, formats=FORMATS)
    share = 0.75 * longest / max(picture.size)
    picture.draft(None, (max(1, int(picture.width * share)), max(1, int(picture.height * share))))
    if picture.width * picture.height > MOST_PIXELS:
        raise _too_large()
    return picture


def _too_large() -> GlassnetError:
    return GlassnetError(
        f"The picture is too large: the limit is {MOST_PIXELS // 10**6} megapixels, "
        f"or {MOST_JPEG_PIXELS // 10**6} for a JPEG."
    )


def _as_seen(original: Image.Image, longest: int) -> Image.Image:
    original.load()
    picture = _eight_bit(original)
    if (excess := max(picture.size) / longest) > 1.25:
        picture = picture.reduce(int(np.ceil(excess / 1.25)))
    turn = TURNS.get(original.getexif().get(ExifTags.Base.Orientation, 1))
    picture = picture.copy() if turn is None else picture.transpose(turn)
    picture.info = {}
    return _flatten(picture) if picture.mode in ("LA", "RGBA") else picture


def _eight_bit(picture: Image.Image) -> Image.Image:
    """In mode L, LA, RGB or RGBA. Pillow's own conversion would clip deeper pixels to white."""
    if picture.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
        white = 65535 if picture.mode.startswith("I;16") else max(deep.max(), 1e-9)
        grey = Image.fromarray((deep.clip(0) * (255 / white) + 0.5).astype(np.uint8))
        if "transparency" in picture.info:
            grey.putalpha(Image.fromarray(deep != picture.info["transparency"]))
        return grey
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * picture.has_transparency_data
    return picture if picture.mode == mode else picture.convert(mode)


def _flatten(picture: Image.Image) -> Image.Image:
    """On white; on black if what is drawn is light; on its own paper if it is a whole sheet."""
    alpha, colour = picture.getchannel("A"), picture.convert(picture.mode[:-1])
    box = alpha.getbbox()
    paper = 255
    if box:
        cover = np.asarray(alpha.crop(box))
        tones = np.asarray(colour.crop(box).convert("L"))[cover > cover.max() // 2]
        if len(tones) > 0.9 * cover.size and np.ptp(tones) > 40:
            paper = int(np.median(tones))
        elif tones.mean() > 160:
            paper = 0
    page = Image.new(colour.mode, colour.size, f"rgb({paper},{paper},{paper})")
    page.paste(colour, mask=alpha)
    return page
