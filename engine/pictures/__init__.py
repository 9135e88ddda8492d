"""Opening a picture, and preparing it as a network's input."""

from typing import Annotated, Final, Literal

from pydantic import BaseModel, Field

Preparation = Literal["handwriting", "object", "none"]
PHOTO_SHAPE: Final = (224, 224, 3)
"""That of the photos which the pretrained network learnt from."""
Share = Annotated[float, Field(gt=0, le=1)]


class Framing(BaseModel, frozen=True):
    """How writing sits in a dataset's images. Where there is none, it sits as in MNIST."""

    height: Share
    width: Share
    """With `height`: the box that the ink is fitted into, as shares of the image's sides."""
    pen: Share
    """The usual width of a stroke, as a share of the image's shorter side."""
    slant: float = Field(ge=0, allow_inf_nan=False)
    """Writing that leans further, in pixels across for each pixel down, is stood up this far."""
    squeeze: bool
    """Whether wide writing is narrowed to keep its height, where it would else be shrunk."""
    centre: Literal["mass", "box"]
    """Which middle of the ink lies in the middle of the image."""
