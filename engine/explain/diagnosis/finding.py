"""The outcome of a diagnosis."""

from dataclasses import dataclass
from typing import Literal

from ...training.config import RunConfig

Cause = Literal[
    "rate too high", "rate too low", "too much L2", "initialisation", "layers", "data", "too short"
]


@dataclass(frozen=True)
class Finding:
    fault: str
    """A heading. It can name a symptom, such as dead units, which has more than one `cause`."""
    cause: Cause
    evidence: str
    remedy: str
    fixed: RunConfig | None
    """The run's settings with the remedy applied, if it is a matter of settings."""
