import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.data.augment import Augmentation


@given(st.tuples(st.integers(1, 5), st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3])))
def test_a_flip_gives_each_picture_or_its_mirror(shape):
    originals = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    images = originals.copy()
    Augmentation(flip=True).apply(images, np.random.default_rng(1), warps=3)
    for image, original in zip(images, originals, strict=True):
        assert (image == original).all() or (image == original[:, ::-1]).all()


def test_a_shift_moves_ink_within_its_limit_and_keeps_its_amount():
    images = np.zeros((200, 21, 21, 1), np.uint8)
    images[:, 9:12, 9:12] = 200
    Augmentation(shift=3).apply(images, np.random.default_rng(0))
    ink = images.sum(axis=(1, 2, 3))
    moved = images.sum(axis=(1, 3)) @ np.arange(21) / ink - 10
    assert abs(ink - 1800.0).max() < 10
    assert -3.01 < moved.min() < -2.5 and 2.5 < moved.max() < 3.01


def test_every_kind_of_change_changes_pictures(mnist):
    for change in ({"rotate": 20}, {"scale": 0.2}, {"elastic": 1}):
        images = mnist.images[:20].copy()
        Augmentation(**change).apply(images, np.random.default_rng(0))
        assert 2 < abs(images - mnist.images[:20].astype(int)).mean() < 30


def test_a_whole_shift_alone_blurs_nothing():
    images = np.zeros((50, 9, 9, 1), np.uint8)
    images[:, 4, 4] = 255
    Augmentation(shift=2, flip=True).apply(images, np.random.default_rng(0))
    assert set(np.unique(images)) == {0, 255}
    assert np.ptp(np.argwhere(images)[:, 1:3], axis=0).tolist() == [4, 4]


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0.01, 0.8))
def test_erasing_covers_at_most_one_patch_of_its_size(height, width, share):
    images = np.zeros((20, height, width, 3), np.uint8)
    Augmentation(erase=share).apply(images, np.random.default_rng(0))
    for covered in images.any(axis=3):
        tall, wide = covered.any(axis=1).sum(), covered.any(axis=0).sum()
        assert covered.sum() == tall * wide
        assert tall <= round(share * height) and wide <= round(share * width)


def test_erasing_spares_half_of_the_images():
    images = np.zeros((1000, 28, 28, 1), np.uint8)
    Augmentation(erase=0.35).apply(images, np.random.default_rng(0))
    assert 450 < images.any(axis=(1, 2, 3)).sum() < 550
