"""A run on random data of any form, whose class names are markup."""

import numpy as np

from engine import RunConfig, create_run, train
from engine.data.dataset import make_dataset, write_dataset
from engine.data.user_datasets import new_folder


def own_run(classes, count, shape, parts, **settings):
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (count, *shape), np.uint8).astype("u1" if shape[1:] else "f4")
    names = [f"<b>*{number}*" for number in range(classes)]
    labels, split = np.arange(count) % classes, rng.choice(parts, count)
    with new_folder("own") as folder:
        write_dataset(make_dataset("own", images, labels, split, names), folder)
    run = create_run(RunConfig(dataset="own", epochs=2).replace(**settings))
    train(run)
    return run
