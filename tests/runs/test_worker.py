"""Steering stored runs, and what a reader sees of them."""

import errno
import json
import shutil
import time

import numpy as np
import pytest

from engine import GlassnetError, create_run, find_run, preset, train
from engine.runs import checkpoints, control, locks
from engine.runs.state import next_rate, requests
from engine.runs.store import delete_run, survey_runs

SMALL = preset("mlp", layers="dense 32, relu, dropout 0.1", epochs=3, shift=1, train_images=20_000)
ENDLESS = preset("linear", epochs=100_000)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def in_mid_epoch(action):
    """A watcher that acts once, the first time that the run is within an epoch."""
    done = []
    return lambda s: s.step % s.steps_per_epoch and not done and done.append(action())


def test_pausing_stepping_and_stopping_change_no_weight():
    whole, broken = create_run(SMALL), create_run(SMALL)
    expected = train(whole)
    paused = train(broken, watch=in_mid_epoch(lambda: control.pause(broken)))
    assert (paused.status, paused.epoch, paused.test_accuracy) == ("paused", 0, None)
    assert train(broken, one_epoch=True).epoch == 1
    stopped = train(broken, watch=in_mid_epoch(lambda: control.stop(broken)))
    assert (stopped.status, stopped.epoch) == ("stopped", 1) and stopped.test_accuracy > 0.5
    assert train(broken).weights_digest == expected.weights_digest
    assert (np.diff(broken.curve()["step"]) > 0).all()
    assert train(create_run(SMALL.replace(seed=1))).weights_digest != expected.weights_digest


def test_changes_in_mid_run_are_part_of_the_config_and_repeat():
    run = create_run(SMALL.replace(epochs=1))
    train(run, watch=in_mid_epoch(lambda: control.set_learning_rate(run, 0.01)))
    control.add_epochs(run, 2)
    state = train(run)
    assert (state.epoch, run.config.cycles, run.config.rate_changes[0][1]) == (3, ((1, 2),), 0.01)
    assert train(create_run(run.config)).weights_digest == state.weights_digest


def test_one_epoch_draws_a_real_curve_from_step_zero(trained):
    run = trained("quick-cnn")
    curve = run.curve()
    assert len(curve) >= 10 and curve["step"][0] == run.snapshots()[0] == 0
    assert curve["val_accuracy"][0] < 0.3 < 0.98 < curve["val_accuracy"][-1]


def test_a_diverged_run_keeps_its_last_good_epoch():
    run = create_run(
        SMALL.replace(optimizer="sgd", learning_rate=0.01, l2=0.01, schedule="constant")
    )
    good = train(run, one_epoch=True)
    control.set_learning_rate(run, 1000)
    state = train(run)
    assert (state.status, state.epoch) == ("diverged", 1)
    assert "diverged in epoch 2" in state.message and "Epoch 1 is kept" in state.message
    assert state.weights_digest == good.weights_digest and state.test_accuracy > 0.3
    assert (run.config.rate_changes[-1][1], next_rate(run)) == (1000, 0.01)
    assert train(run).status == "finished" and run.config.rate_changes == ()


def test_snapshots_stay_bounded_and_keep_the_start_and_the_best():
    run = create_run(preset("linear", epochs=90, train_images=100))
    state = train(run)
    assert len(run.snapshots()) == checkpoints.MOST_SNAPSHOTS
    assert {0, state.best_step, state.step} <= set(run.snapshots())


def test_runs_queue_and_a_queued_one_can_be_cancelled():
    first, second, third = create_run(ENDLESS), create_run(SMALL), create_run(SMALL)
    control.start(first)
    until(lambda: first.state().status == "running")
    control.start(second)
    control.start(third)
    until(lambda: locks.is_held(second.id) and locks.is_held(third.id))
    assert second.state().status == third.state().status == "queued"
    assert control.waiting_for(second) == f'"{first.name}"'
    with pytest.raises(GlassnetError, match="already training"):
        train(first, more_epochs=5)
    assert requests(first) == {}
    control.stop(third)
    control.wait(third)
    assert (third.state().status, third.state().step) == ("stopped", 0)
    control.pause(first)
    control.wait(second)
    assert (first.state().status, second.state().status) == ("paused", "finished")
    control.stop(first)
    control.wait(first)
    assert first.state().status == "stopped" and first.state().test_accuracy is not None


def test_a_killed_worker_shows_as_interrupted_and_resumes_exactly(children):
    config = SMALL.replace(epochs=8)
    run = create_run(config)
    control.start(run, cores=2)
    until(lambda: run.state().epoch >= 1)
    (worker,) = children()
    family = worker.children()
    worker.kill()
    control.wait(run)
    until(lambda: all(not p.is_running() or p.status() == "zombie" for p in family))
    assert run.state().status == "interrupted"
    assert train(run).weights_digest == train(create_run(config)).weights_digest


def test_deleting_a_training_run_ends_it(home, children):
    run = create_run(ENDLESS)
    control.start(run)
    until(lambda: run.state().status == "running")
    delete_run(run)
    delete_run(run)
    until(lambda: not children())
    assert list((home / "runs").iterdir()) == []


def test_a_full_disk_is_named_and_loses_no_epoch(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = create_run(SMALL)
    train(run, one_epoch=True)
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", full)
        state = train(run)
    assert (state.status, state.epoch) == ("failed", 1) and "No space left" in state.message
    assert train(run).weights_digest == train(create_run(SMALL)).weights_digest


def test_damaged_and_newer_runs_are_explained_and_the_rest_open():
    good, cut, newer = (create_run(SMALL) for _ in range(3))
    (cut.folder / "state.json").write_text('{"sta')
    (newer.folder / "run.json").write_text(json.dumps({"format": 99}))
    runs, reasons = survey_runs()
    assert runs == [good]
    assert "damaged" in reasons[cut] and "newer Glassnet" in reasons[newer]
    state = train(good, one_epoch=True)
    good.snapshot_path(state.model_step).write_bytes(b"PK")
    with pytest.raises(GlassnetError, match="damaged"):
        good.model()


def test_a_cut_state_file_blocks_no_run_whose_weights_are_whole(trained):
    run = trained("linear", epochs=1)
    before = run.state()
    (run.folder / "state.json").write_text('{"sta')
    assert run.state().val_accuracy == before.val_accuracy and run.model()
    assert train(run).model_dump(exclude={"train_seconds"}).items() <= before.model_dump().items()


def test_a_finished_run_that_is_taken_out_of_the_queue_is_as_it_was(trained):
    run = trained("linear", epochs=1)
    before = run.state()
    assert train(run, more_epochs=5, watch=lambda state: control.stop(run)) == before
    assert (run.config.total_epochs, requests(run)) == (1, {})


def test_a_run_deleted_as_it_trains_says_so():
    run = create_run(SMALL)
    with pytest.raises(GlassnetError, match="has been deleted"):
        train(run, watch=in_mid_epoch(lambda: shutil.rmtree(run.folder)))


def test_requests_keep_their_order_on_a_clock_that_stands_still(monkeypatch):
    run = create_run(SMALL)
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    for rate in (rates := [0.3, 0.1, 0.4, 0.2]):
        control.set_learning_rate(run, rate)
    assert [request.learning_rate for request in requests(run).values()] == rates


def test_names_are_unique_and_never_paths(home):
    name = "../<b>=数字*"
    first, second = create_run(SMALL, name), create_run(SMALL, name)
    assert find_run(name) == first and first.folder.parent == home / "runs"
    assert second.name == f"{name} (2)"
    (second.folder / "name.txt").write_text(name, "utf-8")  # as format 1 allowed
    with pytest.raises(GlassnetError, match="2 runs are named"):
        find_run(name)
    assert find_run(second.id) == second


def test_a_run_can_start_from_anothers_hidden_layers(trained):
    source = trained("quick-cnn")
    run = create_run(source.config.replace(start_from=source.name, train_images=200, seed=1))
    assert run.config.start_from == source.id
    train(run)
    theirs, ours = (m.network.unpack(m.weights) for m in (source.model(), run.model(0)))
    assert (ours[0]["W"] == theirs[0]["W"]).all() and (ours[-1]["W"] != theirs[-1]["W"]).all()
    with pytest.raises(GlassnetError, match="its layers"):
        create_run(SMALL.replace(start_from=source.id))
