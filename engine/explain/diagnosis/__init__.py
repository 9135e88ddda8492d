"""What went wrong in a run, on what evidence, and which settings should put it right."""

from ...runs.run import Run
from ..budget import OnProgress, unheard
from .evidence import Evidence
from .finding import Finding
from .rules import ENOUGH_STEPS, RULES

__all__ = ["Finding", "diagnose"]


def diagnose(run: Run, progress: OnProgress = unheard) -> Finding | None:
    """For a run that is not training. None if it is healthy, too young to judge, or taught."""
    state = run.state()
    grown = state.status == "finished" or (state.epoch and state.step >= ENOUGH_STEPS)
    taught = run.taught  # its settings alone would not make it again
    if taught or not (grown or state.status == "diverged"):
        return None
    evidence = Evidence(run, progress)
    return next(filter(None, (rule(evidence) for rule in RULES)), None)
