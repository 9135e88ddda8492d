"""Setting runs side by side: what each achieved, how they differ, and which are repeats."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from statistics import mean, stdev
from typing import Any, NamedTuple

from ..errors import GlassnetError
from ..nn.layer import Shape
from ..training.config import RunConfig
from ..training.progress import State
from .run import Record, Run
from .store import all_runs


class Summary(NamedTuple):
    """A run, read once."""

    run: Run
    name: str
    record: Record
    state: State
    parameters: int | None
    """Unknown if one of the user's own layers is broken or gone."""

    @property
    def data(self) -> tuple[str, str]:
        return self.record.dataset.digest, self.record.dataset.split_digest


def summarise() -> tuple[list[Summary], dict[Run, str]]:
    """The runs that open, newest first, and the reason for each that does not."""
    good, bad = [], {}
    for run in all_runs():
        try:
            record = run.record
            good.append(Summary(run, run.name, record, run.state(), _parameters(record)))
        except GlassnetError as error:
            if run.exists:
                bad[run] = str(error)
    return good, bad


def _parameters(record: Record) -> int | None:
    config, shape, classes = record.config, record.dataset.shape, len(record.dataset.classes)
    if not config.user_kinds:
        return _count(config, shape, classes)
    try:
        return config.network(shape, classes).trainable
    except GlassnetError:
        return None


@lru_cache(4096)
def _count(config: RunConfig, shape: Shape, classes: int) -> int:
    return config.network(shape, classes).trainable


def follows_from_config(run: Run) -> bool:
    """Whether its settings say all about how it was trained. Those of a taught run do not."""
    given_weights = (run.folder / "start.npz").exists() and not run.config.start_from
    return not given_weights and not run.taught


def config_file(run: Run) -> bytes:
    """For `train --config`, with every setting and every change made in mid-run."""
    return run.config.model_dump_json(indent=2).encode()


def differences(configs: Sequence[RunConfig]) -> dict[str, list[Any]]:
    """Each setting that is not the same in all, with its value in each."""
    settings = {name: [getattr(c, name) for c in configs] for name in RunConfig.model_fields}
    settings["epochs"] = [config.total_epochs for config in configs]
    return {name: values for name, values in settings.items() if len(set(values)) > 1}


def same_data(runs: Sequence[Summary], like: Summary) -> list[Summary]:
    """Those that were scored on the same images, without which scores cannot be compared."""
    return [each for each in runs if each.data == like.data]


def best_runs(runs: Sequence[Summary]) -> set[Run]:
    """For each dataset with several scored runs, the best on validation."""
    rivals = defaultdict(list)
    for each in runs:
        if each.state.val_accuracy is not None:
            merit = each.state.val_accuracy, -(each.state.val_jce or 0)
            rivals[each.data].append((merit, each.run))
    return {max(own, key=itemgetter(0))[1] for own in rivals.values() if len(own) > 1}


def with_repeats(chosen: Sequence[Summary], among: Sequence[Summary]) -> list[list[Summary]]:
    """The chosen runs, each group of repeats once: one run for each seed, a chosen one first.

    A run that ended early stands alone, as it would drag the mean down. So does a chosen run
    whose seed is taken, such as each of a class's copies of one exercise.
    """

    def kind(each: Summary) -> object:
        sound = each.state.active or each.state.status == "finished"
        if not sound or not follows_from_config(each.run):
            return each.run
        return each.record.config.model_copy(update={"seed": 0}), each.data

    groups: dict[object, dict[int, Summary]] = {kind(each): {} for each in chosen}
    for each in chosen:
        if groups[kind(each)].setdefault(seed := each.record.config.seed, each) is not each:
            groups[each.run] = {seed: each}
    rates = {each.record.config.learning_rate for each in chosen}  # a quick first sieve
    for each in among:
        if each.record.config.learning_rate in rates and (key := kind(each)) in groups:
            groups[key].setdefault(each.record.config.seed, each)
    return [list(group.values()) for group in groups.values()]


def mean_and_deviation(runs: Sequence[Summary], score: str) -> tuple[float, float | None] | None:
    """Of a score, such as "val_accuracy". Repeats count once they have finished."""
    done = [each for each in runs if each.state.status == "finished"] or runs[:1]
    values = [value for each in done if (value := getattr(each.state, score)) is not None]
    return (mean(values), stdev(values) if len(values) > 1 else None) if values else None
