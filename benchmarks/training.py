"""Training and prediction speed, beside the peers."""

import json
import subprocess
import sys
import time
from functools import partial
from statistics import geometric_mean

import numpy as np

from benchmarks.peers import PEERS
from benchmarks.report import heading, in_turn, row, seconds
from engine import RunConfig, create_run, load_dataset, preset
from engine.data.dataset import make_dataset, write_dataset
from engine.runs import control
from engine.runs.run import Run
from engine.system.files import home

TIMED = {"classic-mlp": 20, "mlp": 12, "lenet": 4, "keras-convnet": 2}
"""Each preset's epochs: about three seconds."""
SMALL_CNN = "conv 24, relu, maxpool 2, conv 48, relu, maxpool 2, dense 64, relu"
BLOCK = "conv {} padding=same, batchnorm, relu, "
OTHERS = {
    "Stride 2": {"layers": "conv 16 3 2 same, relu, conv 32 3 2 same, relu, dense 64, relu"},
    "Stacked, batch norm": {
        "layers": f"{BLOCK.format(16) * 2} maxpool 2, {BLOCK.format(32) * 2} maxpool 2",
        "train_images": 30_000,
    },
    "Average pooling": {"layers": "conv 12 5, relu, avgpool 2, conv 24 5, relu, avgpool 2"},
    "32×32 colour": {"layers": SMALL_CNN, "dataset": "colour"},
    "Batch 8": {"layers": SMALL_CNN, "batch_size": 8, "train_images": 20_000},
    "Batch 2,048": {"layers": SMALL_CNN, "batch_size": 2048},
}


def start_peer(name: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "benchmarks.peers", name]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True)


def ask(peer: "subprocess.Popen[str]", task: str, config: RunConfig) -> float:
    assert peer.stdin and peer.stdout
    print(json.dumps([task, config.model_dump()]), file=peer.stdin, flush=True)
    result = float(peer.stdout.readline())
    time.sleep(0.1)  # its idle threads spin for a moment
    return result


def trained(config: RunConfig) -> Run:
    """By the real path: a worker process, with logging and checkpoints."""
    run = create_run(config)
    control.start(run)
    while run.busy:
        time.sleep(0.3)
    assert run.state().status == "finished", run.state().message
    return run


def our_speed(config: RunConfig) -> float:
    return trained(config).state().images_per_second or 0


def speed_beside_a_hog(config: RunConfig) -> float:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            return our_speed(config)
        finally:
            hog.kill()


def add_colour_dataset() -> None:
    mnist, count = load_dataset("mnist"), 30_000
    tints = np.random.default_rng(0).uniform(0.3, 1, (count, 1, 1, 3)).astype(np.float32)
    images = np.pad(mnist.images[:count], [(0, 0), (2, 2), (2, 2), (0, 0)]) * tints
    parts, classes = mnist.parts[:count], mnist.info.classes
    colour = make_dataset("colour", images.astype(np.uint8), mnist.labels[:count], parts, classes)
    write_dataset(colour, home() / "datasets" / "colour")


def main() -> None:
    add_colour_dataset()
    peers = {title: start_peer(name) for name, title in PEERS.items()}
    timed = {
        name: preset(name, dataset="mnist", epochs=epochs, shift=0)
        for name, epochs in TIMED.items()
    }
    others = {name: RunConfig(epochs=1).replace(**changes) for name, changes in OTHERS.items()}
    others["fashion-cnn"] = preset("fashion-cnn", epochs=1, train_images=30_000, flip=False)
    others["resnet"] = preset("resnet", epochs=1, train_images=15_000, flip=False, shift=0, erase=0)

    heading("Training, images a second", "Glassnet", *peers, "Against the fastest")
    ratios = {}
    for name, config in (timed | others).items():
        theirs = {title: partial(ask, peer, "train", config) for title, peer in peers.items()}
        contenders = {"": partial(our_speed, config)} | theirs
        ours, *speeds = in_turn(contenders, 7 if name in timed else 3).values()
        ratios[name] = ours / max(speeds)
        row(name, *(f"{speed:,.0f}" for speed in (ours, *speeds)), f"{ratios[name]:.2f}×")
    print(f"\nGeometric mean of the presets: {geometric_mean(map(ratios.get, timed)):.2f}×")

    heading("Predicting, ms", "Glassnet", *peers, "Against the fastest")
    images = np.array(load_dataset("mnist").images[:10_000])
    for name, config in timed.items():
        model = trained(config.replace(epochs=1, train_images=1000)).model()
        for task, count, repeats in (("predict one", 1, 300), ("predict many", 10_000, 1)):
            own = partial(seconds, partial(model.probabilities, images[:count]), repeats)
            theirs = {title: partial(ask, peer, task, config) for title, peer in peers.items()}
            ours, *times = in_turn({"": own} | theirs).values()
            cells = (f"{1000 * t:.3g}" if t < 1 else f"{1000 * t:,.0f}" for t in (ours, *times))
            row(f"{name}, {count:,}", *cells, f"{min(times) / ours:.2f}×")
    for peer in peers.values():
        peer.communicate()

    heading("Beside a program that keeps one core busy", "Share of plain speed")
    for name, config in timed.items():
        speeds = in_turn(
            {"busy": partial(speed_beside_a_hog, config), "quiet": partial(our_speed, config)}, 1
        )
        row(name, f"{speeds['busy'] / speeds['quiet']:.0%}")

    heading("With augmentation", "Share of plain speed")
    for name, plain in timed.items():
        warped = plain.replace(shift=2, rotate=10, scale=0.1, elastic=1)
        speeds = in_turn({"on": partial(our_speed, warped), "off": partial(our_speed, plain)}, 5)
        row(name, f"{speeds['on'] / speeds['off']:.0%}")
