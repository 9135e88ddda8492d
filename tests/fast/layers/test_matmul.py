from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine.fast.layers import matmul


@given(
    st.sampled_from([1, 16, 66, 130, 250, 784]),
    st.sampled_from([9, 64, 288, 784]),
    st.sampled_from([10, 80, 160, 256, 300, 1040]),
    st.sampled_from(["plain", "transposed", "stack"]),
)
def test_tiled_products_equal_whole_ones(m, k, n, form):
    rng = np.random.default_rng(5)
    A, B = rng.normal(size=(m, k)), rng.normal(size=(2, k, n))
    B = {"plain": B[0], "transposed": np.asfortranarray(B[0]), "stack": B}[form]
    with tiles_on_any_machine():
        assert_allclose(matmul.product(A, B), A @ B, atol=1e-10)


def test_tiled_sums_of_products_equal_whole_ones():
    rng = np.random.default_rng(6)
    A, B = rng.normal(size=(3, 144, 20)), rng.normal(size=(3, 16, 20))
    with tiles_on_any_machine():
        assert matmul._short_tile(144, 20, 16) == 72
        assert_allclose(matmul.products_with_transpose(A, B), A @ B.mT, atol=1e-10)


def tiles_on_any_machine():
    uncached = {name: getattr(matmul, name).__wrapped__ for name in ("_tile", "_short_tile")}
    return patch.multiple(matmul, _small_is_fast=lambda: True, **uncached)
