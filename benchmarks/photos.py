"""The pretrained network against PyTorch and onnxruntime: `python -m benchmarks photos`.

Both peers run Glassnet's own exports, in which batch normalisation is already folded away, on the
same cores. The photos are generated, since their content does not change the time.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image
from playwright.sync_api import sync_playwright

from engine.data.catalog import load_dataset
from engine.export.formats import export_bytes
from engine.runs.store import find_run
from engine.runs.unfreezing import BATCH, unfreeze
from engine.system.files import home
from engine.system.machine import usable_cores
from engine.training.pretrained import fetch_weights
from engine.training.trainer import Trainer
from tests.browser.conftest import camera_from, launch, serve

from .importing import GLASSNET, measure
from .report import heading, in_turn, row, seconds

PHOTOS, CLASSES, TIMED, WATCHED_SECONDS = 600, 10, 96, 10
COUNT_ANSWERS = """async (seconds) => {
    const seen = new Set(), end = performance.now() + 1000 * seconds;
    while (await new Promise(requestAnimationFrame) < end)
        seen.add(document.querySelector(".photo-reading img")?.src);
    return seen.size - 1;
}"""
USUAL_SCRIPT = """
import sys
from pathlib import Path
import numpy as np, torch
from PIL import Image, ImageOps
from sklearn.linear_model import LogisticRegression

sys.path.insert(0, sys.argv[1])
import model

network, paths = model.load(), sorted(Path(sys.argv[2]).glob("*/*.jpg"))
network.layers[-1] = torch.nn.Identity()
torch.set_num_threads(int(sys.argv[3]))
features = []
with torch.inference_mode():
    for start in range(0, len(paths), 32):
        opened = [Image.open(path).convert("RGB") for path in paths[start : start + 32]]
        photos = [ImageOps.fit(photo, (224, 224)) for photo in opened]
        features.append(network.logits(torch.from_numpy(np.array(photos, "float32"))))
LogisticRegression(max_iter=1000).fit(torch.cat(features), [p.parent.name for p in paths])
"""


def write_photos(folder: Path, count: int = PHOTOS) -> None:
    rng = np.random.default_rng(count)
    for number in range(count):
        path = folder / f"kind-{number % CLASSES}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = rng.integers(0, 256, (8 + 3 * (number % CLASSES), 20, 3), np.uint8)
        Image.fromarray(cells).resize((640, 480), Image.Resampling.BILINEAR).save(path)


def import_and_train(folder: Path) -> list[tuple[float, float]]:
    """Each command's seconds and peak MB."""
    name = folder.name
    return [
        measure(*GLASSNET, "data", "import", folder, "--name", name),
        measure(*GLASSNET, "train", "--dataset", name, "--name", name),
    ]


def growth() -> None:
    heading("Photos", "Stored MB", "Import, s", "Peak MB", "Train, s", "Peak MB")
    for count in (1500, 6000):
        write_photos(folder := home() / f"{count}-photos", count)
        figures = [f"{s:.1f} | {megabytes:,.0f}" for s, megabytes in import_and_train(folder)]
        row(f"{count:,}", f"{load_dataset(folder.name).images.nbytes / 1e6:.0f}", *figures)


def in_torch(file: Path) -> torch.nn.Module:
    sys.path.insert(0, str(file))
    sys.modules.pop("model", None)
    return __import__("model").load()


def features(run, network: torch.nn.Module) -> None:
    model, images = run.model(), np.array(run.dataset().images[:TIMED])
    batches = np.split(images.astype(np.float32), TIMED // 8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(export_bytes(model, "onnx"), options)
    predict = torch.inference_mode()(network)
    ways = {
        "Glassnet": lambda: model.logits(images),
        "PyTorch": lambda: [predict(torch.from_numpy(batch)) for batch in batches],
        "onnxruntime": lambda: [session.run(None, {"pixels": batch}) for batch in batches],
    }
    rates = in_turn({name: lambda way=way: TIMED / seconds(way) for name, way in ways.items()})
    row("Features, images a second", *(f"{rate:.0f}" for rate in rates.values()))


def fine_tuning(run) -> None:
    """Steps of the learning layers alone: PyTorch too is given the frozen features ready made."""
    copy, data = unfreeze(run), load_dataset("bench")
    parts = np.where(np.arange(PHOTOS) < 10 * BATCH, 0, 2).astype(np.uint8)
    info = data.info.model_copy(update={"sizes": np.bincount(parts).tolist()})
    with Trainer(
        copy.config, replace(data, info=info, parts=parts), weights=copy.start_weights()
    ) as trainer:
        (file := home() / "copy.zip").write_bytes(export_bytes(trainer.model(), "torch"))
        head = in_torch(file).layers[-len(trainer.team.job.network.layers) - 1 :].train()
        x = torch.from_numpy(trainer.feed.dataset.images).movedim(-1, 1)
        y = torch.from_numpy(trainer.feed.dataset.labels).long()
        optimizer = torch.optim.Adam(head.parameters(), 1e-4, fused=True)

        def torch_epoch() -> None:
            for batch, labels in zip(x.split(BATCH), y.split(BATCH), strict=True):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(head(batch), labels).backward()
                optimizer.step()

        ways = {"Glassnet": trainer.train_epoch, "PyTorch": torch_epoch}
        rates = in_turn({name: lambda way=way: len(x) / seconds(way) for name, way in ways.items()})
    row("Fine-tuning, images a second", *(f"{rate:.0f}" for rate in rates.values()), "")


def camera(run, folder: Path) -> None:
    """Answers drawn on Predict, each with its heat map. Every frame is another photo."""
    film = home() / "camera.mjpeg"
    film.write_bytes(b"".join(path.read_bytes() for path in sorted(folder.glob("*/*.jpg"))))
    with sync_playwright() as playwright, serve() as (address, _):
        page = launch(playwright, *camera_from(film)).new_page(permissions=["camera"])
        page.goto(f"{address}/predict?run={run.id}&predict.none=Camera")
        page.locator(".photo-reading").wait_for()
        rate = page.evaluate(COUNT_ANSWERS, WATCHED_SECONDS) / WATCHED_SECONDS
    row("The camera, answers a second", f"{rate:.1f}", "", "")


def main() -> None:
    torch.set_num_threads(usable_cores())
    write_photos(folder := home() / "bench")
    fetch_weights()
    ours = sum(taken for taken, _ in import_and_train(folder))
    run = find_run("bench")
    (file := home() / "export.zip").write_bytes(export_bytes(run.model(), "torch"))
    theirs, _ = measure(sys.executable, "-c", USUAL_SCRIPT, file, folder, usable_cores())
    heading("Photos", "Glassnet", "PyTorch", "onnxruntime")
    row(f"{PHOTOS} photos to a trained network, seconds", f"{ours:.1f}", f"{theirs:.1f}", "")
    features(run, in_torch(file))
    fine_tuning(run)
    camera(run, folder)
    growth()
