"""A run's files and locks have many users at once, and Windows refuses those who coincide."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from engine import create_run, preset, train
from engine.runs import control, locks
from engine.runs.state import amend
from engine.system import files

TINY = preset("linear", epochs=2, train_images=200)


def test_everyone_in_a_busy_queue_gets_a_turn_alone(monkeypatch):
    monkeypatch.setattr(locks, "POLL_SECONDS", 0.001)

    def take_a_turn(name):
        with locks.turn_to_train(holder=name):
            return locks.holder_of_cores()

    names = list(map(str, range(24)))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(take_a_turn, names)) == names


def test_a_state_can_be_read_while_it_is_replaced():
    run = create_run(TINY)
    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(lambda: [amend(run, step=step) for step in range(30)])
        while wait([writing], 0.001).not_done:
            assert run.state().status == "paused"
    assert run.state() == writing.result()[-1]


def test_training_goes_on_when_each_removal_and_replacement_is_refused_at_first(monkeypatch):
    run, refused = create_run(TINY), set()

    def at_second_asking(action):
        def call(path, *arguments, **options):
            if run.folder in Path(path).parents:
                refused.symmetric_difference_update({(action, path)})
            if (action, path) in refused:
                raise PermissionError(13, "It is being used by another process")
            return action(path, *arguments, **options)

        return call

    monkeypatch.setattr(files, "RETRIES", 100)
    monkeypatch.setattr(Path, "unlink", at_second_asking(Path.unlink))
    monkeypatch.setattr(os, "replace", at_second_asking(os.replace))
    state = train(run, watch=lambda state: state.step or control.set_learning_rate(run, 0.01))
    assert (state.status, state.message) == ("finished", "") and run.config.rate_changes
