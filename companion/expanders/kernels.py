"""Numba kernels of the expanders. They do not check indices; their callers do."""

import numpy as np

from companion._utils import Array
from companion._utils.compilation import compile_kernel
from companion._utils.exponential import approximate_exp

CHUNK_LENGTH = 64  # new rows that stay in the L1 cache between passes
MIN_VECTORIZED_COLUMNS = 16  # A loop along a shorter row would stay scalar.


@compile_kernel
def mix_rows(  # numpydoc ignore=PR01
    rows: Array,
    parents: Array,
    weights: Array,
    noise: Array,
    scale: Array,
    bounds: Array,
    out: Array,
) -> None:
    """Set out[i] to Σⱼ weights[i, j] rows[parents[i, j]] + noise[i] scale, clipped.

    `bounds` holds each column's minimum and maximum. `noise` may have no rows.
    """
    n_columns, n_parents = rows.shape[1], parents.shape[1]

    def perturb_and_clip(
        i: int, k: int, factor: float, low: float, high: float
    ) -> None:
        value = out[i, k] + noise[i, k] * factor if len(noise) else out[i, k]
        out[i, k] = min(max(value, low), high)

    if n_columns >= MIN_VECTORIZED_COLUMNS:
        for i in range(len(out)):
            for k in range(n_columns):
                out[i, k] = 0.0
            for j in range(n_parents):
                weight, parent = weights[i, j], parents[i, j]
                for k in range(n_columns):
                    out[i, k] += weight * rows[parent, k]
            for k in range(n_columns):
                perturb_and_clip(i, k, scale[k], bounds[0, k], bounds[1, k])
        return
    for start in range(0, len(out), CHUNK_LENGTH):
        chunk = range(np.uint64(start), np.uint64(min(start + CHUNK_LENGTH, len(out))))
        # Four columns at a time, then two, share the loads of `weights` and `parents`.
        for k in range(0, n_columns - 3, 4):
            for i in chunk:
                a = b = c = d = 0.0
                for j in range(n_parents):
                    weight, row = weights[i, j], rows[parents[i, j], k:]
                    a, b = a + weight * row[0], b + weight * row[1]
                    c, d = c + weight * row[2], d + weight * row[3]
                out[i, k], out[i, k + 1], out[i, k + 2], out[i, k + 3] = a, b, c, d
        for k in range(n_columns - n_columns % 4, n_columns, 2):
            last = min(k + 1, n_columns - 1)
            for i in chunk:
                a = b = 0.0
                for j in range(n_parents):
                    a += weights[i, j] * rows[parents[i, j], k]
                    b += weights[i, j] * rows[parents[i, j], last]
                out[i, k], out[i, last] = a, b
        for k in range(n_columns):
            factor, low, high = scale[k], bounds[0, k], bounds[1, k]
            for i in chunk:
                perturb_and_clip(i, k, factor, low, high)


@compile_kernel
def apply_exponential_kernel(
    values: Array, alpha: float
) -> None:  # numpydoc ignore=PR01
    """Replace each squared distance d² in `values` with exp(-alpha d)."""
    for i in range(len(values)):
        numerator, denominator = approximate_exp(-alpha * np.sqrt(abs(values[i])))
        values[i] = numerator / denominator


@compile_kernel
def select_rows(  # numpydoc ignore=PR01
    table: Array, cdf: Array, guide: Array, uniforms: Array, out: Array
) -> None:
    """Set out[i] to the first row of `table` whose `cdf` exceeds uniforms[i] / 2³².

    guide[m] is that row's index for m / len(guide), and starts the search.
    """
    for i in range(len(out)):
        uniform = uniforms[i] * 2.0**-32
        index = guide[np.uint32(uniform * len(guide))]
        while cdf[index] <= uniform:
            index += np.uint32(1)
        for j in range(table.shape[1]):
            out[i, j] = table[index, j]


@compile_kernel
def compute_spacings(uniforms: Array, out: Array) -> None:  # numpydoc ignore=PR01
    """Set out[i] to the lengths into which the points uniforms[:, i] / 2³² cut [0, 1].

    These spacings are Dirichlet(1, ..., 1). `uniforms` is sorted in place.
    """
    for j in range(len(uniforms)):  # an insertion sort of all columns at once
        for k in range(j):
            low, high = uniforms[k], uniforms[j]
            for i in range(len(out)):
                low[i], high[i] = min(low[i], high[i]), max(low[i], high[i])
    for i in range(len(out)):
        previous = 0.0
        for j in range(len(uniforms)):
            point = uniforms[j, i] * 2.0**-32
            out[i, j], previous = point - previous, point
        out[i, len(uniforms)] = 1 - previous
