"""A team shrinks while others need the cores, grows again, and learns the same either way."""

import os
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

from engine import RunConfig, Trainer
from engine.fast.parallel import crowding
from engine.fast.parallel.crowding import Crowding
from engine.fast.parallel.team import Team

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is measured")


@pytest.fixture
def job():
    """Four lanes, which batch normalisation couples."""
    layers = "dense 16, batchnorm, relu, dropout 0.1"
    with Trainer(RunConfig(dataset="moons", layers=layers, batch_size=32), cores=1) as trainer:
        job = trainer.team.job
    return replace(job, plan=replace(job.plan, lanes=4))


def test_the_weights_do_not_depend_on_who_works_in_each_round(job, monkeypatch):
    weights = []
    for sizes in ([1] * 6, [4, 1, 2, 4, 2, 1]):
        team, rng = Team(job, max(sizes)), np.random.default_rng(0)
        team.weights[:] = start = job.network.initial_weights("glorot", rng)
        for turn, size in enumerate(sizes):
            monkeypatch.setattr(Crowding, "cores", lambda self, size=size: size)
            team.images[:96], team.labels[:96] = rng.random((96, 2)), rng.integers(2, size=96)
            team.train(96, 3 * turn, np.full(3, 0.01))
            assert team._leader.members == size
        weights.append(team.weights.copy())
        team.close()
    assert np.array_equal(*weights) and not np.allclose(start, weights[0])


def test_the_death_of_a_sleeping_member_is_noticed(job, monkeypatch):
    monkeypatch.setattr(Crowding, "cores", lambda self: 1)
    team = Team(job, cores=2)
    (member,) = team._children
    member.kill()
    member.wait()
    with pytest.raises(ChildProcessError, match="ended from outside"):
        team.train(32, 0, np.ones(1))


@linux
def test_a_team_gives_way_to_others_and_comes_back(monkeypatch):
    clock = {"now": 1.0, "taken": 0.0}
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)))
    monkeypatch.setattr(crowding, "monotonic", lambda: clock["now"])
    monkeypatch.setattr(crowding, "seconds_taken", lambda cores, ours: clock["taken"])
    team = Crowding(list(range(7)))
    assert team.cores() == 8
    for busy, left in [(0, 8), (1.5, 8), (4, 4), (7.8, 1), (6, 2), (0.2, 8)]:
        clock["now"] += 1
        clock["taken"] += busy
        assert team.cores() == left


@linux
def test_a_teams_own_time_is_not_counted_as_taken():
    own = sum(psutil.Process().cpu_times()[:2])
    assert crowding.seconds_taken(set(), [os.getpid()]) <= -own < 0
    assert crowding.seconds_taken(os.sched_getaffinity(0), []) > 0
