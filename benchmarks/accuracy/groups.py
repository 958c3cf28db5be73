"""Coverage of `BayesianMLP`'s intervals for rows from a new group."""

import pandas as pd

from benchmarks.accuracy.catalog import SUITE, WIDER, Published
from benchmarks.accuracy.study import Study
from companion import BayesianMLP

# These tables, and eight that are not listed, informed the prior of the random effects.
GROUPED = {
    "Theoph": SUITE["Theoph"],
    **{name: WIDER[name] for name in ("ChickWeight", "Soybean", "Dialyzer")},
    "Orthodont": Published(
        "nlme", "Orthodont", "distance", "age Sex", group="Subject", as_frame=True
    ),
    "Oxboys": Published("nlme", "Oxboys", "height", "age", group="Subject"),
    "BodyWeight": Published("nlme", "BodyWeight", "weight", "Time Diet", group="Rat"),
    "Pixel": Published(
        "nlme", "Pixel", "pixel", "day Side", group="Dog", as_frame=True
    ),
    "sleepstudy": Published("lme4", "sleepstudy", "Reaction", "Days", group="Subject"),
    "Loblolly": Published("datasets", "Loblolly", "height", "age", group="Seed"),
    "DNase": Published("datasets", "DNase", "density", "conc", group="Run"),
    "Penicillin": Published(
        "lme4", "Penicillin", "diameter", "sample", group="plate", as_frame=True
    ),
    "Gasoline by country": Published(
        "plm", "Gasoline", "lgaspcar", "lincomep lrpmg lcarpcap", group="country"
    ),
}


class UngroupedMLP(BayesianMLP):
    """Treats the rows as independent."""

    def _fit_table(self, X: object, y: object, groups: object = None) -> UngroupedMLP:
        return super()._fit_table(X, y)


def report_groups(study: Study) -> None:
    """Report the percentage of new groups' rows inside their 90% intervals."""
    models = {"with groups": BayesianMLP(), "without groups": UngroupedMLP()}
    # With a handful of training groups, coverage varies widely among splits.
    results = study.evaluate(models, GROUPED, n_splits=4 * study.n_splits)
    coverage = results.pivot_table("coverage", "table", "method", sort=False)
    errors = results.pivot_table("error", "table", "method", sort=False)
    table = pd.DataFrame({f"% inside, {name}": 100 * coverage[name] for name in models})
    table["RMSE with / without"] = errors["with groups"] / errors["without groups"]
    table.loc["mean"] = table.mean()
    study.report("groups", "Intervals for a new group", table)
