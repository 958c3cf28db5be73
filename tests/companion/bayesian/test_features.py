"""The inputs of the hidden units and of the linear term."""

import itertools

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.preprocessing import PolynomialFeatures

from companion.bayesian.features import MAX_HIDDEN_LEVELS, FeatureMap


def test_only_linear_term_extrapolates():
    X = stats.zscore(np.random.default_rng(0).lognormal(size=(40, 1)))
    hidden, linear = FeatureMap(X, [], True).transform(np.array([[100.0], [200]]))
    assert_allclose(linear[:, 0], [100, 200])
    assert_allclose(hidden[0], hidden[1])


def test_skewed_feature_gets_nearly_symmetric_copy():
    rng = np.random.default_rng(0)
    skewed, rare = rng.lognormal(size=500), rng.random(500) < 0.05
    X = stats.zscore(np.c_[rng.normal(size=500), skewed, -skewed, rare])
    features = FeatureMap(X, [], True)
    assert_array_equal(features.skewed, [1, 2])
    assert np.abs(stats.skew(features.transform(X)[0][:, 4:6])).max() < 0.8
    assert len(FeatureMap(X, [], False).skewed) == 0


def test_only_features_with_three_or_four_values_get_quadratic_term():
    X = np.arange(60.0)[:, None] % [1, 2, 3, 4, 5, 60]
    assert FeatureMap(X, [], True).products == [(2, 2), (3, 3)]


def test_designed_experiment_gets_product_of_each_pair():
    X = np.array([*itertools.product([-1.0, 1], repeat=3)])
    linear = FeatureMap(X, [], True).transform(X)[1]
    expected = PolynomialFeatures(interaction_only=True).fit_transform(X)
    assert_array_equal(linear, np.roll(expected, -1, axis=1))


def test_levels_are_centered_and_unseen_level_has_own_column():
    features = FeatureMap(stats.zscore(np.eye(2)), [np.arange(2)], True)
    for inputs in features.transform(np.array([[1.0, -1], [-1, 1], [-1, -1]])):
        assert_array_equal(inputs, np.c_[np.eye(3) - [0.5, 0.5, 0], np.ones(3)])


def test_factor_with_many_levels_enters_linear_term_alone():
    X = np.eye(MAX_HIDDEN_LEVELS + 1)
    hidden, linear = FeatureMap(X, [np.arange(len(X))], True).transform(X)
    assert (hidden.shape[1], linear.shape[1]) == (1, len(X) + 2)
