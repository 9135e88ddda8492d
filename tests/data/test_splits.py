import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import TEST, TRAIN, VALIDATION
from engine.data.splits import split


def numbered(numbers):
    return np.array(numbers, "<u4").view(np.uint8).reshape(-1, 2, 2, 1)


def test_each_class_gives_a_sixth_and_tiny_ones_keep_enough():
    labels = np.repeat(range(5), [600, 10, 3, 2, 1])
    parts = split(numbered(range(len(labels))), labels)
    counts = [np.bincount(parts[labels == label], minlength=3).tolist() for label in range(5)]
    assert counts == [[417, 83, 100], [8, 1, 1], [2, 1, 0], [2, 0, 0], [1, 0, 0]]


def test_the_split_is_seeded_and_ignores_order():
    images, labels = numbered(range(60)), np.arange(60) % 2
    parts = split(images, labels)
    assert (split(images[::-1], labels[::-1]) == parts[::-1]).all()
    assert np.flatnonzero(parts == TEST).tolist() == [8, 17, 23, 25, 33, 36, 38, 44, 55, 58]


def test_a_given_test_part_is_kept_but_for_copies_of_training_pictures():
    images = numbered([*range(30), 0])
    parts = split(images, np.arange(31) % 2, np.repeat([TRAIN, TEST], [24, 7]))
    assert np.flatnonzero(parts == TEST).tolist() == list(range(24, 30))
    assert (parts == VALIDATION).sum() == 4


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3), st.integers(0, 2)), min_size=1))
def test_copies_stay_together_and_every_class_trains(rows):
    numbers, labels, given_parts = np.array(rows).T
    for parts in (split(numbered(numbers), labels, each) for each in (None, given_parts)):
        assert len(set(zip(numbers, parts, strict=True))) == len(set(numbers))
        assert set(labels[parts == TRAIN]) == set(labels)


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 29)), min_size=1, max_size=60))
def test_recordings_and_copies_never_straddle_and_every_class_trains(frames):
    numbers, recordings = np.array(frames).T
    labels = np.unique(recordings % 2, return_inverse=True)[1]
    parts = split(numbered(numbers), labels, recordings=recordings)
    for group in (numbers, recordings):
        assert len(set(zip(group, parts, strict=True))) == len(set(group))
    assert set(labels[parts == TRAIN]) == set(labels)
