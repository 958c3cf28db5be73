"""The rounds of sampling, with chains whose agreement is scripted."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from companion.bayesian.convergence import sample_chains
from companion.bayesian.sampling import Chain

THINNINGS = [1, 2, 4]
STARTS = np.arange(6.0)[:, None]


def sample_scripted(gaps, tolerance):
    """Sample chains whose means are `gaps[thinning]` apart, and return the calls."""
    calls = []

    def run_chain(start, seed, thinning):
        offset = gaps[thinning] * (len(calls) % 6)
        draws = offset + np.random.default_rng(seed).normal(size=(200, 1))
        calls.append((start, draws))
        return Chain(draws, 0.8, thinning)

    def monitor(draws):
        return draws, np.array([tolerance])

    rng = np.random.default_rng(0)
    return sample_chains(run_chain, monitor, STARTS, rng, THINNINGS, None), calls


def test_sample_chains_stops_after_round_that_agrees():
    result, _ = sample_scripted({1: 0}, tolerance=0.1)
    assert result.n_rounds == 1 and result.rhat < 1.02 and result.ess > 900
    assert (result.acceptance_rate, result.n_divergences) == (pytest.approx(0.8), 6)


@pytest.mark.parametrize(("gap", "tolerance"), [(3, 100), (0.3, 0.1)])
def test_sample_chains_continues_on_rhat_or_error_and_discards_round(gap, tolerance):
    result, calls = sample_scripted({1: gap, 2: 0}, tolerance)
    starts, draws = map(np.array, zip(*calls, strict=True))
    assert result.n_rounds == 2
    assert_array_equal(starts[6:], draws[:6, -1])
    assert_array_equal(result.draws, np.vstack(draws[6:]))


def test_sample_chains_reports_error_when_rounds_run_out():
    result, _ = sample_scripted({1: 1, 2: 1, 4: 1}, tolerance=0.1)
    standard_error = np.std(np.arange(6), ddof=1) / np.sqrt(6)
    assert result.n_rounds == len(THINNINGS)
    assert result.error_ratio == pytest.approx(standard_error / 0.1, rel=0.05)
