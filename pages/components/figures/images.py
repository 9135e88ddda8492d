"""Arrays as HTML with crisp pixels, for `st.html`. st.image would blur and compress them."""

import base64
import io
from collections.abc import Sequence
from html import escape

import numpy as np
from PIL import Image, ImageColor

from engine.nn.layer import Array, Shape

from .colours import DIVERGING


def _palette() -> Array:
    """255 RGBA colours. As in a CSS gradient, a stop tints its neighbours by its opacity."""
    stops = np.array([ImageColor.getrgb(colour) for colour in DIVERGING], float)
    stops[:, :3] *= stops[:, 3:]
    places = np.linspace(0, len(stops) - 1, 255)
    mixed = np.stack([np.interp(places, range(len(stops)), channel) for channel in stops.T], -1)
    mixed[:, :3] /= mixed[:, 3:]
    return mixed.round().astype(np.uint8)


_PALETTE = _palette()


def data_uri(pixels: Array) -> str:
    """Bytes shaped (height, width) or (height, width, 1, 3 or 4), as a PNG."""
    file = io.BytesIO()
    grey = pixels.ndim == 3 and pixels.shape[2] == 1
    Image.fromarray(pixels[..., 0] if grey else pixels).save(file, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def thumbnail_uri(pixels: Array, side: int = 96) -> str:
    """`data_uri`, of a copy at most `side` pixels across: a page may show hundreds."""
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    picture.thumbnail((side, side))
    return data_uri(np.asarray(picture))


def gallery(
    images: Sequence[Array] | Array,
    captions: Sequence[str] | None = None,
    *,
    size: int = 56,
    wrong: Sequence[bool] | Array | None = None,
) -> str:
    """Pictures `size` pixels high, wrapping. Captions are plain text; wrong ones get a cross."""
    figures = []
    for index, image in enumerate(images):
        text = escape(captions[index]) if captions else ""
        flagged = wrong is not None and wrong[index]
        width = min(round(size * image.shape[1] / image.shape[0]), 4 * size)
        kind = "crisp" if image.shape[0] <= size else ""
        figures.append(
            f'<figure class="{"wrong" if flagged else ""}" style="width:{width}px" title="{text}">'
            f'<img class="{kind}" alt="{text}" src="{data_uri(image)}" style="height:{size}px">'
            f"<figcaption>{'✕ ' if flagged else ''}{text}</figcaption></figure>"
        )
    return f'<div class="gallery">{"".join(figures)}</div>'


def diverging(values: Array, limit: float | None = None) -> Array:
    """Signed values as RGBA, with zero in the middle and ±limit at the ends."""
    limit = limit or float(abs(values).max()) or 1.0
    return np.asarray(_PALETTE[np.rint(127 + 127 * np.clip(values / limit, -1, 1)).astype(int)])


def mosaic(tiles: Array, columns: int) -> Array:
    """(n, height, width, 4) bytes as one picture, with clear gaps between the tiles."""
    n, height, width, _ = tiles.shape
    rows, gap = -(-n // columns), 1 + height // 40
    grid = np.zeros((rows * columns, height + gap, width + gap, 4), np.uint8)
    grid[:n, :height, :width] = tiles
    whole = grid.reshape(rows, columns, *grid.shape[1:]).swapaxes(1, 2)
    return whole.reshape(rows * (height + gap), -1, 4)[:-gap, :-gap]


def signed_mosaic(
    tiles: Array, limit: float | None = None, aspect: float = 2
) -> tuple[Array, float]:
    """(n, height, width) values as a mosaic about `aspect` times as wide as high, and its limit."""
    limit = limit or float(np.quantile(abs(tiles), 0.998)) or float(abs(tiles).max()) or 1.0
    n, height, width = tiles.shape
    ideal = (n * width / height / aspect) ** 0.5
    rows = min(range(1, n + 1), key=lambda r: abs(np.log(r / ideal)) + (-n % r > 0) / 2)
    return mosaic(diverging(tiles, limit), -(-n // rows)), limit


def signed_tiles(
    tiles: Array, alt: str, *, limit: float | None = None, aspect: float = 2, height: int = 260
) -> str:
    """`signed_mosaic`, at most `height` pixels high, above its legend."""
    picture, limit = signed_mosaic(tiles, limit, aspect)
    scale = f"background:linear-gradient(to right,{','.join(DIVERGING)})"
    widest = round(height * picture.shape[1] / picture.shape[0])
    return (
        f'<div class="tiles" style="max-width:{max(widest, 160)}px"><img class="crisp" '
        f'alt="{escape(alt)}" src="{data_uri(picture)}" style="max-width:{widest}px">'
        f'<div class="scale" style="{scale}"></div><div class="ticks"><span>−{limit:.2g}</span>'
        f"<span>0</span><span>+{limit:.2g}</span></div></div>"
    )


def weight_tiles(W: Array, picture: Shape | None, most: int = 64) -> Array:
    """A layer's W as up to `most` tiles, (n, height, width), with channels side by side.

    A convolution gives its kernels. A dense layer gives each unit's weights laid out like the
    `picture` that was flattened for it, or else, with none, the whole matrix as one tile.
    """
    if W.ndim == 2 and picture is not None:
        step = -(-max(picture[:2]) // 64)
        W = W.reshape(*picture, -1)[::step, ::step]
    elif W.ndim == 3:
        W = W[:, :, None]
    elif W.ndim != 4:
        return W.reshape(-1, W.shape[-1])[None, :256, :256]
    channels = min(W.shape[2], 8)
    return W[:, :, :channels, :most].transpose(3, 2, 0, 1).reshape(-1, *W.shape[:2])[: 3 * most]


def headline_figures(figures: dict[str, str]) -> str:
    """A row of large values, each under its title."""
    cells = (
        f"<div><small>{escape(title)}</small><strong>{escape(value)}</strong></div>"
        for title, value in figures.items()
    )
    return f'<div class="figures">{"".join(cells)}</div>'
