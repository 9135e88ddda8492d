"""MobileNet's pretrained weights: fetched once, checked, and put into a network's own arrays."""

import hashlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..data.builtin import cache
from ..errors import GlassnetError
from ..nn.layer import Array
from ..nn.mobilenet import MobileNet
from ..nn.network import Network
from ..nn.notation import kinds_named
from ..nn.scaling import Scaling
from ..system.files import atomic_file
from .config import RunConfig

REPOSITORY, FILE = "timm/mobilenetv3_large_100.ra_in1k", "model.safetensors"
REVISION = "96f46a1c52932f27492dff66c72378eb99b443a7"
SHA256, SIZE = "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85", 22_058_321
FILE_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
CACHED = "downloads/mobilenet.safetensors"
NOTICE = (
    "Training first downloads MobileNetV3, a network that has already learnt from a million "
    "photos (22 MB, once, from huggingface.co). None of your photos leaves this computer."
)
MEAN, DEVIATION = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
SILENCE_SECONDS = 15
EPSILON = 1e-5
"""Of the batch normalisation that it was trained with."""
PARTS = {
    "conv_stem": "bn1",
    "conv_pw": "bn1",
    "conv_dw": "bn2",
    "se.conv_reduce": "",
    "se.conv_expand": "",
    "conv_pwl": "bn3",
    "conv": "bn1",
}
"""The file's names for a block's layers, in order, each with that of its batch normalisation."""
FIRST_PARTS = {"conv_dw": "bn1", "conv_pw": "bn2"}


class WeightsError(GlassnetError):
    """Trying again is safe: the file is kept only if it is the right one."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason
        """The message without its advice for the command line."""


def is_pretrained(config: RunConfig) -> bool:
    return MobileNet.kind in kinds_named(config.layers)


def needs_weights(config: RunConfig) -> bool:
    """Whether training would begin with a download."""
    return is_pretrained(config) and not config.start_from and not cache.copies(CACHED)


def pretrained_scaling(channels: int) -> Scaling:
    """That of the photos which it learnt from. Grey gets the mean of the three colours."""
    mean, deviation = (v if channels == 3 else v.mean(keepdims=True) for v in (MEAN, DEVIATION))
    return Scaling(tuple(mean.tolist()), tuple(deviation.tolist()))


def starting_weights(config: RunConfig, network: Network, rng: np.random.Generator) -> Array:
    """Random, but for a pretrained start.

    The output layer then starts at 0, since a few photos could not wear random weights away.
    """
    weights = network.initial_weights(config.initialisation, rng)
    if is_pretrained(config):
        *hidden, output = network.unpack(weights)
        arrays = (array for own in hidden for array in own.values())
        for theirs, ours in zip(_arrays(stored_arrays()), arrays, strict=False):
            grey = ours.size < theirs.size
            ours[...] = theirs.sum(axis=2, keepdims=True) if grey else theirs.reshape(ours.shape)
        output["W"][...] = 0
    return weights


def stored_arrays() -> dict[str, Array]:
    """The file's arrays, by its own names."""
    from safetensors.numpy import load

    return load(stored_file())


def stored_file() -> bytes:
    """It is fetched if it is missing or damaged."""
    for path in cache.copies(CACHED):
        if _is_right(data := path.read_bytes()):
            return data
    fetch_weights()
    return cache.own(CACHED).read_bytes()


def fetch_weights(progress: Callable[[float], object] = lambda done: None) -> None:
    """Asks for this one file and nothing else, without the user's Hugging Face account."""
    import huggingface_hub as hub
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import tqdm

    class Meter(tqdm):
        def __init__(self, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False}
            super().__init__(**options)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(min(self.n / SIZE, 1))

    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    reason: object = "the file arrived damaged"
    try:
        if not hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION):
            # With no network this fails at once, where the download would retry for half a minute.
            address = hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION)
            hub.get_hf_file_metadata(address, token=False, timeout=SILENCE_SECONDS)
        for afresh in (False, True):  # the hub's own cache may hold a damaged copy
            path = hub.hf_hub_download(
                REPOSITORY, FILE, revision=REVISION, token=False, tqdm_class=Meter,
                force_download=afresh,
            )  # fmt: skip
            if _is_right(data := Path(path).read_bytes()):
                return accept_weights(data)
    except Exception as error:  # the hub and its HTTP client have many kinds of their own
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
    raise WeightsError(
        f"The pretrained network could not be downloaded ({reason}).",
        f"Try again, or save {FILE_ADDRESS} on another computer and give its folder (train "
        "--weights FOLDER). Or train from scratch, with no download (train --preset handwriting).",
    )


def accept_weights(given: Path | str | bytes) -> None:
    """Keeps the file, or the one in that folder, if it is the right one."""
    if isinstance(given, bytes):
        found = iter([given])
    else:
        path = Path(given).expanduser()
        files = [path] if not path.is_dir() else sorted(path.glob("*.safetensors"))
        if not (files := [file for file in files if file.is_file()]):
            raise WeightsError(f"There is no {FILE} at {path}. It comes from {FILE_ADDRESS}")
        found = (file.read_bytes() for file in files if file.stat().st_size == SIZE)
    if not (data := next(filter(_is_right, found), None)):
        raise WeightsError(f"This is another file, or a damaged one. Save it from {FILE_ADDRESS}")
    keep_weights(data, cache.own(CACHED))


def keep_weights(data: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as file:
        file.write(data)


def _is_right(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256


def _arrays(stored: dict[str, Array]) -> Iterator[Array]:
    """Each layer's W and b in turn, with its batch normalisation folded into them."""
    blocks = sorted({name[: len("blocks.0.0.")] for name in stored if name.startswith("blocks.")})
    parts = [
        (block + part, norm and block + norm)
        for block in ("", *blocks)
        for part, norm in (FIRST_PARTS if block == blocks[0] else PARTS).items()
        if f"{block}{part}.weight" in stored
    ]
    for part, norm in [*parts, ("conv_head", "")]:
        W = stored[f"{part}.weight"].transpose(2, 3, 1, 0)
        if norm:
            scale = stored[f"{norm}.weight"] / np.sqrt(stored[f"{norm}.running_var"] + EPSILON)
            yield from (W * scale, stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * scale)
        else:
            yield from (W, stored[f"{part}.bias"])
