"""Random sequences of what users and computers do to runs, against a simple model of a run."""

import errno
import io
import os
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from engine import GlassnetError, RunConfig, create_run, list_runs, train
from engine.data.dataset import ENOUGH_TO_CHOOSE, make_dataset, write_dataset
from engine.runs import control
from engine.runs.archive import pack, unpack
from engine.runs.state import next_rate
from engine.runs.store import delete_run
from engine.system.files import home

PARTS = np.repeat([0, 1, 2], [20, ENOUGH_TO_CHOOSE, 20])  # so that runs keep their best epoch
IMAGES = np.random.default_rng(0).integers(0, 256, (len(PARTS), 3, 3, 1), np.uint8)
DATASET = make_dataset("own", IMAGES, np.arange(len(PARTS)) % 2, PARTS, ["a", "b"])
CONFIG = RunConfig(dataset="own", epochs=2, batch_size=10, learning_rate=0.01)
WHICH = st.integers(0, 2)
NAMES = st.sampled_from(["a", "b", "猫"])
MORE = st.sampled_from([None, 1, 2, 0])


class Killed(BaseException):
    """Passes every handler by, as a kill would."""


@contextmanager
def disk_full_after(writes):
    """Every stored file is written through one of these two."""
    left = iter(range(writes))

    def limited(write):
        def call(*arguments, **options):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(*arguments, **options)

        return call

    with patch("os.fsync", limited(lambda _: None)), patch("numpy.savez", limited(np.savez)):
        yield


def files_of(run):
    return {path: path.read_bytes() for path in run.folder.rglob("*") if path.is_file()}


@dataclass
class Expected:
    name: str
    status: str = "paused"
    epoch: int = 0
    total: int = CONFIG.epochs
    rate: float = CONFIG.learning_rate
    deleted: bool = False


class Store(RuleBasedStateMachine):
    @initialize(finished=st.booleans())
    def fill(self, finished):
        os.environ["GLASSNET_HOME"] = mkdtemp(dir=self.scratch)
        self.runs, self.has_dataset = [], False
        self.remove_or_restore_dataset()
        self.create("a")
        if finished:
            self.resume(0, None, "end")

    def pick(self, which):
        return self.runs[which % len(self.runs)]

    def names(self):
        return {model.name for _, model in self.runs if not model.deleted}

    @contextmanager
    def refused(self, run):
        before = files_of(run)
        with pytest.raises(GlassnetError):
            yield
        assert files_of(run) == before

    @rule()
    def remove_or_restore_dataset(self):
        folder = home() / "datasets" / "own"
        shutil.rmtree(folder) if self.has_dataset else write_dataset(DATASET, folder)
        self.has_dataset = not self.has_dataset

    @rule(name=NAMES)
    def create(self, name):
        if self.has_dataset:
            run = create_run(CONFIG, name)
            assert (run.name == name) == (name not in self.names())
            self.runs.append((run, Expected(run.name)))

    @rule(which=WHICH, more=MORE, until=st.sampled_from(["end", "end", "pause", "stop", "kill"]))
    def resume(self, which, more, until):
        """A halt or a kill comes as soon as one more epoch has ended."""
        run, model = self.pick(which)
        if model.deleted or not self.has_dataset or more == 0:
            with self.refused(run):
                train(run, more_epochs=more, cores=1)
            return

        def watch(state):
            if until != "end" and state.epoch > model.epoch:
                if until == "kill":
                    raise Killed
                getattr(control, until)(run)

        with suppress(Killed):
            train(run, more_epochs=more, cores=1, watch=watch)
        model.total += more or 0
        trained = model.epoch < model.total
        model.epoch = model.total if until == "end" else min(model.epoch + 1, model.total)
        if until == "kill" and trained:
            model.status = "interrupted"
        elif model.epoch == model.total:
            model.status = "finished"
        else:
            model.status = {"pause": "paused", "stop": "stopped"}[until]

    @rule(which=WHICH, writes=st.integers(0, 12))
    def extend_as_the_disk_fills(self, which, writes):
        run, model = self.pick(which)
        if model.deleted or not self.has_dataset or model.status != "finished":
            return
        before, curve = run.state(), run.curve().tobytes()
        with disk_full_after(writes), suppress(OSError):
            train(run, more_epochs=3, cores=1)
        after = run.state()
        if after.epoch == before.epoch:
            assert after.model_copy(update={"message": before.message}) == before
            assert run.curve().tobytes() == curve
        else:
            assert after.val_accuracy >= before.val_accuracy
            model.status, model.epoch, model.total = after.status, after.epoch, model.total + 3

    @rule(which=WHICH, rate=st.sampled_from([0.02, 0.005, 0.0, float("nan")]))
    def change_rate(self, which, rate):
        run, model = self.pick(which)
        if model.deleted or not rate > 0:
            with self.refused(run):
                control.set_learning_rate(run, rate)
        else:
            control.set_learning_rate(run, rate)
            model.rate = rate

    @rule(which=WHICH, name=NAMES)
    def rename(self, which, name):
        run, model = self.pick(which)
        if model.deleted or name in self.names() - {model.name}:
            with self.refused(run):
                run.rename(name)
        else:
            run.rename(name)
            model.name = name

    @rule(which=st.integers(0, 5))
    def delete_on_a_full_disk(self, which):
        if which < len(self.runs):
            run, model = self.runs[which]
            with disk_full_after(0):
                delete_run(run)
            model.deleted = True

    @rule(which=WHICH)
    def export_and_import(self, which):
        run, model = self.pick(which)
        if not model.deleted and model.epoch:
            copy = unpack(io.BytesIO(pack(run)), "the file")
            assert copy.state() == run.state()
            delete_run(copy)

    @invariant()
    def the_store_is_as_the_model_says(self):
        assert set(list_runs()) == {run for run, model in self.runs if not model.deleted}
        for run, model in self.runs:
            if not model.deleted:
                state = run.state()
                total, rate = run.config.total_epochs, next_rate(run)
                assert Expected(run.name, state.status, state.epoch, total, rate) == model
                assert state.status != "finished" or state.test_accuracy is not None
                assert run.curve()["whole"].sum() == model.epoch


@pytest.mark.parametrize("examples", [60, pytest.param(600, marks=pytest.mark.soak)])
def test_any_sequence_of_actions_leaves_runs_as_a_simple_model_says(examples, tmp_path):
    Store.scratch = tmp_path
    run_state_machine_as_test(
        Store, settings=settings(max_examples=examples, stateful_step_count=25)
    )
