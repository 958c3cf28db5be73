"""Compiled vector arithmetic, against NumPy's on the same values."""

import operator

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from companion.bayesian.simd import (
    CACHE_LINE_BYTES,
    N_LANES,
    broadcast,
    split_into_blocks,
    sum_lanes,
    view_vectors,
)

BINARY = operator.add, operator.sub, operator.mul, operator.truediv


@pytest.mark.parametrize("function", [*BINARY, np.minimum, np.maximum, np.copysign])
def test_binary_function_matches_numpy_with_vector_and_scalar_arguments(function):
    @numba.njit
    def apply(arguments, results):
        a, b, out = (
            view_vectors(arguments)[0],
            view_vectors(arguments)[1],
            view_vectors(results),
        )
        out[0], out[1], out[2] = function(a, b), function(a, -2), function(0.5, b)

    a, b = arguments = np.random.default_rng(0).standard_normal((2, N_LANES), "f4")
    apply(arguments, results := np.empty((3, N_LANES), "f4"))
    expected = [function(a, b), function(a, -2), function(0.5, b)]
    assert_allclose(results, expected, rtol=1e-6)


def test_unary_functions_and_sum_match_numpy():
    @numba.njit
    def compute_total(values):
        x = view_vectors(values)[0]
        return sum_lanes(np.sqrt(x) * np.log(x) + broadcast(3))

    x = np.random.default_rng(0).random((1, N_LANES), "f4")
    assert compute_total(x) == pytest.approx(np.sum(np.sqrt(x) * np.log(x) + 3), 1e-5)


@pytest.mark.parametrize("n_samples", [1, N_LANES, 2 * N_LANES + 1])
def test_split_into_blocks_keeps_rows_and_pads_with_zeros(n_samples):
    values = 1 + np.arange(3 * n_samples).reshape(-1, 3)
    blocks = split_into_blocks(values)
    expected = np.pad(values, [(0, -n_samples % N_LANES), (0, 0)])
    assert_array_equal(np.vstack(blocks.mT), expected)
    assert blocks.ctypes.data % CACHE_LINE_BYTES == 0
