import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares

from companion.network import LevenbergMarquardt, train_network
from tests.companion.network.helpers import compute_losses, make_problem


@given(st.integers(0, 999), st.integers(3, 40), st.sampled_from([0, 0.05]))
def test_train_network_never_increases_loss(seed, n_samples, decay):
    network, [w, *_], *table = make_problem(seed, n_samples)
    history = train_network(network, w, *table, 25, decay, record=True).history
    losses = compute_losses(network, history, *table, decay)
    assert np.all(np.diff(losses) <= 1e-12)
    assert losses[-1] < losses[0]


# The second size has more weights than rows; the last two solve in float32.
@pytest.mark.parametrize("size", [(30, 2, 3), (10, 4, 5), (600, 6, 6), (400, 2, 8)])
def test_train_network_minimum_equals_scipy(size):
    network, initial_weights, inputs, targets = make_problem(0, *size)
    results = [
        train_network(network, w, inputs, targets, 2000, 0.1) for w in initial_weights
    ]
    assert "epoch limit" not in [result.stop_reason for result in results]
    weights = np.array([result.history[-1] for result in results])

    def compute_residuals(w):
        return np.r_[(network.predict(w[None], inputs) - targets).ravel(), 0.1**0.5 * w]

    def minimize_loss(w):
        return 2 * least_squares(compute_residuals, w, ftol=1e-12).cost

    losses = compute_losses(network, weights, inputs, targets, 0.1)
    assert_allclose(losses, list(map(minimize_loss, weights)), rtol=1e-6)
    assert losses.min() <= min(map(minimize_loss, initial_weights)) * (1 + 1e-6)


def test_train_network_exact_fit_is_not_limited_by_float32():
    network, [teacher], inputs, _ = make_problem(0, 800, 8, 4, n_networks=1)
    [targets] = network.predict(teacher[None], inputs)
    result = train_network(network, teacher + 0.05, inputs, targets, 100, 0)
    assert compute_losses(network, result.history, inputs, targets, 0) < 1e-20


def test_train_network_reports_stop_reason():
    network, [w], inputs, targets = make_problem(0, n_networks=1)
    [exact_targets] = network.predict(w[None], inputs)
    results = {
        "epoch limit": train_network(network, w, inputs, targets, 2, 0.1),
        "converged": train_network(network, w, inputs, targets, 500, 0.1),
        "no better step": train_network(network, w, inputs, exact_targets, 500, 0),
    }
    assert [result.stop_reason for result in results.values()] == list(results)
    assert [result.n_epochs for result in results.values()][::2] == [2, 1]


@pytest.mark.parametrize("decay", [0.1, "evidence"])
def test_train_network_history_repeats_weights_after_convergence(decay):
    network, [w, *_], *table = make_problem(0)
    result = train_network(network, w, *table, 500, decay, record=True)
    assert result.n_epochs < 500
    [final] = train_network(network, w, *table, 500, decay).history
    assert np.all(result.history[result.n_epochs :] == final)
    assert_array_equal(result.history[0], w)


@pytest.mark.parametrize("tables_per_draw", [1, 4, 30])
def test_train_network_uses_each_drawn_table_once_in_order(tables_per_draw):
    network, [w, *_], *original = make_problem(0)
    tables = [make_problem(seed)[2:] for seed in range(1, 31)]
    queue = iter(tables)

    def draw_tables():
        batch = [next(queue) for _ in range(tables_per_draw)]
        return tuple(map(np.stack, zip(*batch, strict=True)))

    result = train_network(network, w, *original, 12, 0, draw_tables=draw_tables)
    optimizer = LevenbergMarquardt(network, w)
    for table in [original, *tables[:11]]:
        optimizer.run_epochs(*table)
    assert_array_equal(result.history[-1], optimizer.weights)


def test_train_network_scales_decay_with_rows_per_epoch():
    network, [w], *table = make_problem(0, n_networks=1)
    tripled = tuple(np.tile(array, 3)[None] for array in table)
    plain = train_network(network, w, *table, 200, 0.5)
    expanded = train_network(network, w, *table, 200, 0.5, draw_tables=lambda: tripled)
    assert_allclose(
        compute_losses(network, expanded.history, *table, 0.5),
        compute_losses(network, plain.history, *table, 0.5),
        rtol=1e-5,
    )
