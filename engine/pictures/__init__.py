"""Opening a picture, and preparing it as a network's input."""

from typing import Literal

Preparation = Literal["handwriting", "object", "none"]
