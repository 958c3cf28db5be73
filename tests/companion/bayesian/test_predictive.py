"""Predictive moments and quantiles, against numerical integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from companion.bayesian.likelihood import compute_warp_basis, invert_warp
from companion.bayesian.predictive import PredictiveMixture


def test_invert_warp_undoes_warp():
    rng = np.random.default_rng(0)
    y, skewness = rng.standard_cauchy(1000), rng.uniform(-0.8, 0.8, 1000)
    warped = y - skewness * compute_warp_basis(y)[0]
    assert_allclose(invert_warp(warped, skewness), y, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("raw_skewness", [-9, 0, 0.4, 9])
@pytest.mark.parametrize("location", [-1, 0.5, 2])
@pytest.mark.parametrize("log_scale", [-2, 0.2])
def test_moments_match_integrals(raw_skewness, location, log_scale):
    outputs, parameters = np.array([location, 0]), np.array([log_scale, raw_skewness])
    mixture = PredictiveMixture(outputs[:, None, None], parameters[:, None], 6)
    y = np.linspace(-200, 200, 100_001)
    warped = y - mixture.skewness.item() * compute_warp_basis(y)[0]
    density = stats.t.pdf(warped, 6, location, mixture.scale.item())
    expected_mean = np.trapezoid(y * density, warped)
    expected_sd = np.trapezoid((y - expected_mean) ** 2 * density, warped) ** 0.5
    mean, variance = mixture.compute_moments()
    assert abs(mean.item() - expected_mean) < 0.01 * expected_sd
    assert variance.item() ** 0.5 == pytest.approx(expected_sd, rel=0.03)


@pytest.mark.parametrize("nu", [3, 6, 1000])
@pytest.mark.parametrize("n_draws", [1, 8, 420])
def test_quantiles_invert_exact_mixture_cdf(n_draws, nu):
    rng = np.random.default_rng(0)
    outputs = rng.normal(0, 0.4, (2, n_draws, 45))
    mixture = PredictiveMixture(outputs, rng.normal(0.3, 0.5, (2, n_draws)), nu)
    levels = np.array([0.0005, 0.05, 0.5, 0.95, 0.9995])
    for level, y in zip(levels, mixture.compute_quantiles(levels), strict=True):
        warped = y - mixture.skewness[:, None] * compute_warp_basis(y)[0]
        cdf = stats.t.cdf(warped, nu, mixture.location, mixture.scale).mean(axis=0)
        assert_allclose(cdf, level, atol=5e-5)
