import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    cross_val_predict,
)

from companion.datasets import load_dataset
from companion.evaluation.summary import HeldOutRows, summarize_losses
from tests.companion.evaluation.helpers import (
    LINEAR,
    FixedSlope,
    make_linear_data,
    run_compare,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*test rows")


def summarize_errors(errors):
    """Summarize errors of shape (n_samples, n_methods), from 5 folds."""
    indices, names = np.arange(len(errors)), list(range(errors.shape[1]))
    rows = HeldOutRows(folds=indices % 5, clusters=indices, indices=indices)
    return summarize_losses(names, errors**2, rows, "rmse", margin=0.1)


@pytest.mark.parametrize("design", ["independent", "grouped", "repeated"])
def test_standard_errors_match_variation_among_tables(design):
    rng, results = np.random.default_rng(0), []
    methods = {"mean": FixedSlope(0.0), "linear": FixedSlope(1.0)}
    groups = np.arange(200) // (5 if design == "grouped" else 1)
    cv = RepeatedKFold(n_splits=2, n_repeats=3, random_state=0)
    options = {"cv": cv} if design == "repeated" else {"groups": groups}
    for _ in range(120):
        x, noise = rng.standard_normal((2, 200))[:, groups]
        X = (x + rng.normal(0, 0.01, 200))[:, None]
        results.append(
            run_compare(X, x + noise, methods=methods, **options).loc["mean"]
        )
    results = pd.DataFrame(results)
    assert results.rmse.mean() == pytest.approx(np.sqrt(2), rel=0.03)
    for column in ["rmse", "excess"]:
        assert 0.85 < results[f"{column}_se"].mean() / results[column].std() < 1.35


def test_two_standard_errors_cover_risk_of_fitted_model():
    is_covered = []
    for seed in range(100):
        X, y = make_linear_data(60, noise=1, seed=seed)
        fit = LinearRegression().fit(X, y)
        expected = np.sqrt(1 + np.sum((fit.coef_ - 1) ** 2) + fit.intercept_**2)
        row = run_compare(X, y, methods=LINEAR).loc["linear"]
        is_covered.append(abs(row.rmse - expected) < 2 * row.rmse_se)
    assert np.mean(is_covered) >= 0.88


def test_standard_error_with_leave_one_out_matches_formula():
    X, y = make_linear_data(20)
    losses = (cross_val_predict(LinearRegression(), X, y, cv=20) - y) ** 2
    expected = losses.std(ddof=1) / np.sqrt(20) / (2 * np.sqrt(losses.mean()))
    result = run_compare(X, y, methods=LINEAR, cv=LeaveOneOut())
    assert result.rmse_se["linear"] == pytest.approx(expected)


def test_standard_error_grows_with_drift_between_folds():
    X, y = make_linear_data(200, 1)
    y += np.repeat([0, 0, 0, 0, 5], 40)
    ordered = run_compare(X, y, methods=[FixedSlope()], cv=KFold(5)).loc["FixedSlope"]
    shuffled = run_compare(X, y, methods=[FixedSlope()]).loc["FixedSlope"]
    assert ordered.rmse == pytest.approx(shuffled.rmse)
    assert ordered.rmse_se > 3 * shuffled.rmse_se


@pytest.mark.parametrize(
    ("n_samples", "ratio", "verdict", "bounds"),
    [
        # False positives: the tests' 5% level, plus 2 standard errors of 200 repeats.
        (60, 1.0, "worse", (0, 0.08)),
        (60, 1.1, "equivalent", (0, 0.08)),
        (600, 1.1, "equivalent", (0, 0.08)),
        # Power.
        (30, 1.05, "inconclusive", (0.7, 1)),
        (60, 1.6, "worse", (0.8, 1)),
        (600, 1.02, "equivalent", (0.5, 1)),
    ],
)
def test_verdict_rates_match_simulation(n_samples, ratio, verdict, bounds):
    # All methods share half of their error variance. Method 0's RMSE is `ratio` times
    # that of the other four.
    rng, n_repeats, count = np.random.default_rng(0), 200, 0
    for _ in range(n_repeats):
        errors = rng.normal(size=(n_samples, 1)) + 0.5 * rng.normal(size=(n_samples, 5))
        count += summarize_errors(errors * [ratio, 1, 1, 1, 1]).verdict[0] == verdict
    assert bounds[0] <= count / n_repeats <= bounds[1]


def test_verdict_depends_on_margin():
    X, y = make_linear_data(2000, 1, noise=1)
    methods = {"exact": FixedSlope(1), "shrunk": FixedSlope(0.7)}  # RMSE 1 and 1.044
    verdicts = [
        run_compare(X, y, methods=methods, margin=margin).verdict["shrunk"]
        for margin in (0.1, 0.02)
    ]
    assert verdicts == ["equivalent", "worse"]


def test_shared_outlier_does_not_make_methods_equivalent():
    errors = np.random.default_rng(0).normal(size=(60, 2)) * [1, 4]
    errors[7] = 1000
    with pytest.warns(
        UserWarning, match=r"1 of 60 distinct test rows \(at index \[7\]\)"
    ):
        result = summarize_errors(errors)
    assert result.excess[1] + 2 * result.excess_se[1] < 0.01 * result.rmse[0]
    assert list(result.verdict) == ["best", "inconclusive"]
    assert list(result.n_dominant_rows) == [1, 1]


def test_mammals_gives_warning_and_no_equivalent_method():
    X, y, _ = load_dataset("MASS", "mammals", "brain")
    methods = ["ridge", "mixup", "weight decay"]
    with pytest.warns(UserWarning, match="of 62 distinct test rows.*logarithm"):
        result = run_compare(X, y, methods=methods)
    assert result.rmse["ridge"] > 3 * result.rmse.min()
    assert result.verdict["ridge"] == "inconclusive"
    assert "equivalent" not in set(result.verdict)


@pytest.mark.filterwarnings("error")
def test_mammals_on_log_scale_gives_no_warning():
    X, y, _ = load_dataset("MASS", "mammals", "brain")
    result = run_compare(np.log(X), np.log(y), methods=["ridge"])
    assert list(result.verdict) == ["best", "worse"]
