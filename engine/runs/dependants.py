"""What deleting a dataset means for the runs that were trained on it."""

from .store import list_runs

MOST_NAMED = 5


def dependants(dataset: str) -> str:
    names = [f'"{run.name}"' for run in list_runs() if run.config.dataset == dataset]
    if not names:
        return "No run uses it."
    more = f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
    return (
        f"It is used by {', '.join(names[:MOST_NAMED])}{more}. "
        "Without it a run still predicts, but cannot be trained further or evaluated."
    )
