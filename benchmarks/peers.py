"""The same networks in Keras and PyTorch, each with the settings that suit it best.

python -m benchmarks.peers tensorflow|jax|torch        answers one JSON request a line
"""

import json
import os
import sys
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.report import seconds
from engine.data.catalog import load_dataset
from engine.nn.blocks import shapes_through
from engine.nn.layer import Array
from engine.system.machine import usable_cores
from engine.training.config import RunConfig

PEERS = {"tensorflow": "Keras on TensorFlow", "jax": "Keras on JAX", "torch": "PyTorch"}


class Peer:
    """Inputs are scaled once, beforehand, which is not timed as training."""

    def __init__(self, config: RunConfig, **options: Any) -> None:
        self.config, self.data = config, load_dataset(config.dataset)
        info = self.data.info
        self.network = config.network(info.shape, len(info.classes))
        self.x, self.y = self.scaled(self.data.train), self.data.labels[self.data.train]
        steps = -(-len(self.y) // config.batch_size)
        self.rates = config.rates(np.arange(steps * config.epochs), steps)
        self.build(**options)

    def scaled(self, rows: Array) -> Array:
        x = self.data.images[rows].astype(np.float32)
        if self.config.inputs == "z-score":
            x -= np.float32(self.data.info.mean)
            x /= np.float32(self.data.info.deviation)
        else:
            x /= 255
        return x

    def build(self, **options: Any) -> None:
        raise NotImplementedError

    def train(self, count: int) -> None:
        raise NotImplementedError

    def predict(self, x: Array) -> Array:
        raise NotImplementedError


class KerasPeer(Peer):
    def build(self, steps: int = 16, jit: Any = "auto") -> None:
        import keras

        from engine.export.keras.twin import twin, twin_optimizer

        rates = self.rates.astype(np.float32)

        class Rates(keras.optimizers.schedules.LearningRateSchedule):
            def __call__(self, step: Any) -> Any:
                return keras.ops.take(rates, keras.ops.minimum(step, len(rates) - 1))

        self.model = twin(
            self.network,
            self.network.initial_weights("glorot", np.random.default_rng(0)),
            self.config,
        )
        loss = keras.losses.CategoricalCrossentropy(True, self.config.label_smoothing)
        optimizer = twin_optimizer(self.config, Rates())
        self.model.compile(
            optimizer, loss, metrics=["accuracy"], steps_per_execution=steps, jit_compile=jit
        )
        self.y = np.eye(self.network.classes, dtype=np.float32)[self.y]

    def train(self, count: int) -> None:
        epochs, size = max(count // len(self.y), 1), self.config.batch_size
        self.model.fit(self.x[:count], self.y[:count], size, epochs, verbose=0)

    def predict(self, x: Array) -> Array:
        if self.model.predict_function is None:  # on JAX, one batch needs a function of one step
            steps, self.model.steps_per_execution = self.model.steps_per_execution, 1
            self.model.make_predict_function()
            self.model.steps_per_execution = steps
        parts = [self.model.predict_on_batch(x[i : i + 500]) for i in range(0, len(x), 500)]
        return np.concatenate(parts)


class TorchPeer(Peer):
    """Channels last, a fused optimizer, denormals flushed, and pooling before ReLU.

    It trains eagerly or under `torch.compile`, whichever is faster, and predicts eagerly.
    """

    def build(self, compiled: bool = False) -> None:
        import torch

        torch.set_num_threads(usable_cores())
        torch.set_flush_denormal(True)
        row = self.sequence(self.network.layers, self.network.shapes[0])
        self.model = row.to(memory_format=torch.channels_last)
        config = self.config
        loss = torch.nn.CrossEntropyLoss(label_smoothing=config.label_smoothing)
        self.loss = lambda x, y: loss(self.model(x), y)
        if compiled:
            torch._dynamo.config.recompile_limit = 100  # every network shares the lambda's code
            self.loss = torch.compile(self.loss, dynamic=False)
        shared = {"params": self.model.parameters(), "weight_decay": 2 * config.l2, "fused": True}
        betas = config.beta1, config.beta2
        if config.optimizer == "sgd":
            self.optimizer = torch.optim.SGD(**shared)
        elif config.optimizer == "adamw":
            decay = {"weight_decay": config.weight_decay}
            self.optimizer = torch.optim.AdamW(betas=betas, **shared | decay)
        else:
            self.optimizer = torch.optim.Adam(betas=betas, **shared)
        self.step = 0

    def sequence(self, layers: Any, shape: Any) -> Any:
        from torch import nn

        modules: list[nn.Module] = []
        for layer, before in zip(layers, shapes_through(layers, shape), strict=False):
            early = layer.kind == "maxpool" and isinstance(modules[-1], nn.ReLU)
            modules.insert(len(modules) - early, self.module(layer, before))
        return nn.Sequential(*modules)

    def module(self, layer: Any, shape: Any) -> Any:
        from torch import nn

        class Residual(nn.Sequential):
            def forward(self, x: Any) -> Any:
                return x + self[0](x)

        inputs, padding = shape[-1], layer.kernel // 2 if getattr(layer, "padding", 0) else 0
        return {
            "dense": lambda: nn.Linear(inputs, layer.units),
            "conv": lambda: nn.Conv2d(inputs, layer.filters, layer.kernel, layer.stride, padding),
            "maxpool": lambda: nn.MaxPool2d(layer.size),
            "avgpool": lambda: nn.AvgPool2d(layer.size),
            "global-avgpool": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
            "dropout": lambda: nn.Dropout(layer.rate),
            "batchnorm": lambda: (nn.BatchNorm2d if shape[1:] else nn.BatchNorm1d)(inputs),
            "residual": lambda: Residual(self.sequence(layer.inner, shape)),
            "relu": lambda: nn.ReLU(inplace=True),
            "sigmoid": nn.Sigmoid,
            "flatten": nn.Flatten,
        }[layer.kind]()

    def train(self, count: int) -> None:
        import torch

        x, y = torch.from_numpy(self.x), torch.from_numpy(self.y).long()
        self.model.train()
        for _ in range(max(count // len(y), 1)):
            for rows in torch.randperm(min(count, len(y))).split(self.config.batch_size):
                self.optimizer.param_groups[0]["lr"] = self.rates[
                    self.step % len(self.rates)
                ].item()
                self.optimizer.zero_grad()
                self.loss(x.index_select(0, rows).permute(0, 3, 1, 2), y[rows]).backward()
                self.optimizer.step()
                self.step += 1
        self.model.eval()

    def predict(self, x: Array) -> Array:
        import torch

        with torch.inference_mode():
            batch = torch.from_numpy(x).permute(0, 3, 1, 2)
            if len(x) == 1:
                return self.model(batch).softmax(1).numpy()
            return torch.cat([self.model(part) for part in batch.split(250)]).softmax(1).numpy()


def candidates(name: str, config: RunConfig) -> list[Peer]:
    if name == "torch":
        return [TorchPeer(config), TorchPeer(config, compiled=True)]
    steps = max(1, min(32, 4096 // config.batch_size), 10 * ("conv" not in config.layers))
    if name == "jax":
        return [KerasPeer(config, steps=1), KerasPeer(config, steps=steps)]
    return [
        KerasPeer(config, steps=steps, jit=jit)
        for jit in (False, True)[: 1 + ("conv" not in config.layers)]
    ]


@cache
def tuned(name: str, config: RunConfig) -> tuple[Peer, int]:
    """The fastest candidate, warmed up, and how many images it trains on in about a second."""
    trial = 40_000 if "conv" not in config.layers else max(1024, 2 * config.batch_size)
    speeds = {}
    for peer in candidates(name, config):
        peer.train(trial)
        speeds[peer] = trial / seconds(lambda peer=peer: peer.train(trial))
    best = max(speeds, key=speeds.__getitem__)
    unit = len(best.y) if speeds[best] > 40_000 else max(trial, 32 * min(config.batch_size, 32))
    count = unit * max(round(1.2 * speeds[best] / unit), 1)
    best.train(count)
    return best, count


def answer(name: str, task: str, config: RunConfig) -> float:
    if task == "whole":
        peer = (
            TorchPeer(config)
            if name == "torch"
            else KerasPeer(config, steps=1 if name == "jax" else 23)
        )
        peer.train(len(peer.y) * config.epochs)
        for rows in (peer.data.validation, peer.data.test):
            accuracy = (
                peer.predict(peer.scaled(rows)).argmax(axis=1) == peer.data.labels[rows]
            ).mean()
        return float(accuracy)
    peer, count = tuned(name, config)
    if task == "train":
        start = perf_counter()
        peer.train(count)
        return count / (perf_counter() - start)
    x = peer.x[: 1 if task == "predict one" else 10_000]
    peer.predict(x[:500])
    return seconds(lambda: peer.predict(x), 300 if len(x) == 1 else 1)


if __name__ == "__main__":
    os.environ["KERAS_BACKEND"] = sys.argv[1]
    for line in sys.stdin:
        task, settings = json.loads(line)
        print(answer(sys.argv[1], task, RunConfig(**settings)), flush=True)
