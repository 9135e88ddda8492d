"""A column of a dataset of rows, and how its cells become a network's inputs."""

from typing import Self

from pydantic import BaseModel, FiniteFloat, model_validator


class Column(BaseModel, frozen=True):
    """A column of numbers is one input. A column of text is one for each category, 0 or 1."""

    name: str
    categories: tuple[str, ...] = ()
    fill: FiniteFloat | str = 0.0
    """What stands in for a gap: the training rows' median, or their commonest category."""
    offset: FiniteFloat = 0.0
    """Taken off each number first, where float32 would lose the digits in which they differ."""
    unit: str = ""
    """What the table wrote after each number, such as mm."""

    @model_validator(mode="after")
    def _fill_suits(self) -> Self:
        if self.fill not in self.categories and (self.categories or isinstance(self.fill, str)):
            raise ValueError("should fill its gaps with one of its own values")
        return self

    @property
    def filler(self) -> str:
        """`fill`, in words."""
        return (
            f'the commonest, "{self.fill}"' if self.categories else f"the median, {self.fill:.12g}"
        )

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name} = {category}" for category in self.categories] or [self.name]
