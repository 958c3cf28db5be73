"""The first call in a process, with an empty and a filled compilation cache."""

import tempfile

from benchmarks.reporting import write_table
from benchmarks.speed.measure import IMPORT_DATA, IMPORT_PACKAGE, run_in_fresh_process

SETUP = IMPORT_PACKAGE, IMPORT_DATA, "X, y = make_regression_data(60, 8)"
CALLS = {
    "`MLPEnsemble`": "MLPEnsemble(random_state=0).fit(X, y).predict(X)",
    "`BayesianMLP`": "BayesianMLP(random_state=0).fit(X, y).predict_interval(X)",
    "`MountainExpander`": "MountainExpander().fit_resample(X, y)",
}
CALLS["all three"] = "; ".join(CALLS.values())


def main() -> None:
    rows = []
    for name, call in CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            *_, cold = run_in_fresh_process(*SETUP, call, NUMBA_CACHE_DIR=cache)
            *_, cached, warm = run_in_fresh_process(
                *SETUP, call, call, NUMBA_CACHE_DIR=cache
            )
        seconds = cold.seconds, cached.seconds, warm.seconds
        rows.append([name, *seconds, cold.peak_megabytes, warm.peak_megabytes])
    header = [
        "fit, then predict or resample, 60 × 8",
        "first call, empty cache, s",
        "first call, cached, s",
        "later calls, s",
        "peak MB, empty cache",
        "peak MB, cached",
    ]
    write_table("speed-startup", header, rows)
