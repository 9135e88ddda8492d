"""Fine-tuning: a copy of a run in which the pretrained network's last blocks learn too."""

from contextlib import suppress
from dataclasses import dataclass

from ..data.dataset import TRAIN, VALIDATION
from ..errors import GlassnetError
from ..nn.dropout import Dropout
from ..nn.mobilenet import MobileNet
from ..nn.notation import format_layers
from ..training.pretrained import is_pretrained
from ..training.progress import State
from .run import LONGEST_NAME, Run
from .store import create_run, delete_run, find_run, free_name

BLOCKS, RATE, BATCH = 3, 0.00003, 16
IMAGES, FEWEST_EPOCHS, MOST_EPOCHS = 2500, 2, 8
"""It learns from about this many images in all, within those limits."""
ON_TRIAL = "on-trial"
"""A file that marks a copy as not judged yet. No other run is ever deleted here."""


@dataclass(frozen=True)
class Verdict:
    kept: bool
    run: Run
    """The better of the two."""
    text: str


def can_unfreeze(run: Run) -> bool:
    return not _obstacle(run)


def unfreeze(run: Run) -> Run:
    """The copy, not yet started. Once it has finished, `keep_if_better` judges it."""
    if obstacle := _obstacle(run):
        raise GlassnetError(f'"{run.name}" cannot be fine-tuned: {obstacle}.')
    config, images = run.config, run.dataset().info.sizes[TRAIN]
    head = [layer for layer in config.hidden_layers()[1:] if type(layer) is not Dropout]
    config = config.replace(
        layers=format_layers([MobileNet(BLOCKS), *head, Dropout(0.5)]),
        start_from=run.id,
        optimizer="adam",
        learning_rate=RATE,
        schedule="one-cycle",
        batch_size=BATCH,
        epochs=min(max(round(IMAGES / images), FEWEST_EPOCHS), MOST_EPOCHS),
        l2=0,
        keep="last",  # the best of several epochs would beat the original by luck
        rate_changes=(),
        cycles=(),
    )
    name = free_name(f"{run.name[: LONGEST_NAME - 20]} fine-tuned")
    copy = create_run(config, name, extra=run.extra_examples())
    (copy.folder / ON_TRIAL).touch()
    return copy


def awaits_verdict(copy: Run) -> bool:
    """Whether `unfreeze` made it, and it has finished but not been judged yet."""
    return (copy.folder / ON_TRIAL).exists() and copy.state().status == "finished"


def keep_if_better(copy: Run) -> Verdict:
    """Deletes a finished copy unless it is better on validation. It is judged only once."""
    text, source = comparison(copy), _source(copy)
    if awaits_verdict(copy):
        if source and not _is_better(copy, source):
            delete_run(copy)
            return Verdict(False, source, f'{text} The copy was not kept: "{source.name}" stands.')
        (copy.folder / ON_TRIAL).unlink(missing_ok=True)
    return Verdict(True, copy, text)


def comparison(copy: Run) -> str:
    """Words about a fine-tuned copy, and nothing about any other run."""
    if not (source := _source(copy)) or (after := copy.state().val_accuracy) is None:
        return ""
    before, better = source.state().val_accuracy, _is_better(copy, source)
    change = f"took validation from {before:.1%} to {after:.1%}"
    if after == before:
        change = f"left validation at {after:.1%}, with {'a' if better else 'no'} lower JCE"
    return f"Fine-tuning {change}." + better * " This copy is kept, beside the original."


def _obstacle(run: Run) -> str:
    if _learning_blocks(run) != 0:
        return "only a run whose pretrained network is still frozen can be"
    if not run.record.dataset.sizes[VALIDATION]:
        return "its dataset has no validation pictures to judge the result by"
    return "" if run.state().status == "finished" else "it has not finished training"


def _learning_blocks(run: Run) -> int | None:
    first = run.config.hidden_layers()[0] if is_pretrained(run.config) else None
    return first.learning if isinstance(first, MobileNet) else None


def _source(copy: Run) -> Run | None:
    """The frozen run that it is a fine-tuned copy of, if that is still there."""
    with suppress(GlassnetError):
        if copy.config.start_from and _learning_blocks(copy):
            source = find_run(copy.config.start_from)
            if source.record.dataset == copy.record.dataset and can_unfreeze(source):
                return source
    return None


def _is_better(copy: Run, source: Run) -> bool:
    return _score(copy.state()) > _score(source.state())


def _score(state: State) -> tuple[float, float]:
    return state.val_accuracy or 0, -(state.val_jce or 0)
