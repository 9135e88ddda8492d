"""A dataset that has been read and is not saved yet, with all that was decided on the way."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ..columns import Column
from ..dataset import Dataset, write_dataset
from ..user_datasets import free_name, new_folder
from .choices import Choice


@dataclass(frozen=True)
class ColumnReport:
    """What became of one column of a table of features."""

    name: str
    column: Column | None
    """None if it is left out."""
    gaps: int = 0
    doubt: str = ""
    """What speaks against it, to follow its name in a sentence."""

    @property
    def remark(self) -> str:
        if not self.doubt:
            return ""
        stop = "." * (not self.doubt.endswith("?"))
        return f'"{self.name}" {self.doubt}{stop} It is {"used" if self.column else "left out"}.'

    @property
    def filling(self) -> str:
        if not self.column or not self.gaps:
            return ""
        return f"{self.gaps:,} gap{'s' * (self.gaps > 1)}, filled with {self.column.filler}"


@dataclass(frozen=True, eq=False)
class Draft:
    dataset: Dataset
    skipped: list[tuple[str, str]]
    """Each file or line that was left out, and why."""
    notes: list[str]
    """What was decided on the user's behalf."""
    labellings: dict[str, Choice]
    """Ways to label it, by their value of `labels`, or of `label_column` for a table of features.
    The first is the one taken."""
    columns: list[ColumnReport] = field(default_factory=list)

    def skipped_by_reason(self) -> dict[str, list[str]]:
        places = defaultdict(list)
        for where, why in self.skipped:
            places[why].append(where)
        return places

    def save(self, name: str) -> Dataset:
        info = self.dataset.info.model_copy(update={"name": free_name(name)})
        dataset = replace(self.dataset, info=info)
        with new_folder(name) as folder:
            write_dataset(dataset, folder)
        return dataset
