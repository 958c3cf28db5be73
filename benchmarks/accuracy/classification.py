"""`BayesianMLPClassifier` beside three classifiers, by log loss."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.accuracy.catalog import Published
from benchmarks.accuracy.study import Study, compute_log_errors, format_error_ratios
from companion.evaluation import get_default_methods

SUBJECT = "posterior sampling"
PEERS = ("logistic regression", "Gaussian process", "random forest")

Frame = partial(Published, as_frame=True)

# The classifier's prior scales were chosen on these and on 24 tables that are not
# listed, none of which is in CONFIRMATION.
DEVELOPMENT = {
    "Pima": Frame("MASS", "Pima.te", "type"),
    "biopsy": Frame("MASS", "biopsy", "class", exclude="ID"),
    "crabs": Frame("MASS", "crabs", "sex", exclude="index"),
    "fgl": Frame("MASS", "fgl", "type"),
    "iris": Frame("datasets", "iris", "Species"),
    "Auto": Frame("ISLR", "Auto", "origin", exclude="name"),
    "Mroz": Frame("carData", "Mroz", "lfp"),
    "parabolic": Frame("modeldata", "parabolic", "class", is_synthetic=True),
    "credit_data": Frame("modeldata", "credit_data", "Status"),
    "TitanicSurvival": Frame("carData", "TitanicSurvival", "survived"),
    "spam7": Frame("DAAG", "spam7", "yesno"),
    "Prestige": Frame("carData", "Prestige", "type", exclude="census"),
}

CONFIRMATION = {
    "birthwt": Frame("MASS", "birthwt", "low", exclude="bwt"),
    "cats": Frame("MASS", "cats", "Sex"),
    "survey": Frame("MASS", "survey", "Sex"),
    "OJ": Frame("ISLR", "OJ", "Purchase"),
    "College": Frame("ISLR", "College", "Private"),
    "Cowles": Frame("carData", "Cowles", "volunteer"),
    "Womenlf": Frame("carData", "Womenlf", "partic"),
    "Chile": Frame("carData", "Chile", "vote"),
    "Wells": Frame("carData", "Wells", "switch"),
    "penguins": Frame("modeldata", "penguins", "species"),
    "cells": Frame("modeldata", "cells", "class", exclude="case"),
    "scat": Frame("modeldata", "scat", "Species"),
    "SwissLabor": Frame("AER", "SwissLabor", "participation"),
    "HMDA": Frame("AER", "HMDA", "deny"),
    "HousePrices": Frame("AER", "HousePrices", "aircon"),
    "ais": Frame("DAAG", "ais", "sex", exclude="sport"),
    "frogs": Frame("DAAG", "frogs", "pres.abs"),
    "possum": Frame("openintro", "possum", "pop", exclude="site"),
    "ICU": Frame("Stat2Data", "ICU", "Survive", exclude="ID"),
    "mpg": Frame("ggplot2", "mpg", "drv", "displ year cyl cty hwy class"),
    "ad_data": Frame("modeldata", "ad_data", "Class"),
    "hpc_data": Frame("modeldata", "hpc_data", "class"),
    "stackoverflow": Frame("modeldata", "stackoverflow", "Remote"),
    "Hawks": Frame(
        "Stat2Data", "Hawks", "Species", "Age Wing Weight Culmen Hallux Tail"
    ),
    "BlueJays": Frame("Stat2Data", "BlueJays", "KnownSex", exclude="BirdID Sex"),
    "kyphosis": Frame("rpart", "kyphosis", "Kyphosis"),
    "olive": Frame("dslabs", "olive", "region", exclude="area"),
    "CreditCard": Frame("AER", "CreditCard", "card", exclude="share expenditure"),
    "HealthInsurance": Frame("AER", "HealthInsurance", "insurance"),
    "urine": Frame("boot", "urine", "r"),
    "skulls": Frame("HSAUR", "skulls", "epoch"),
    "Arrests": Frame("carData", "Arrests", "released"),
    "BEPS": Frame("carData", "BEPS", "vote"),
    "Melanoma": Frame("MASS", "Melanoma", "ulcer", "sex age year thickness"),
}


def report_classification(study: Study) -> None:
    """Report the classifier's log loss divided by each peer's."""
    methods = get_default_methods("classification")
    models = {name: methods[name] for name in (SUBJECT, *PEERS)}
    rows = {}
    for label, sources in [
        ("development", DEVELOPMENT),
        ("confirmation", CONFIRMATION),
    ]:
        # The study caches by name, and some of these are also regression tables.
        renamed = {f"{name} (classes)": source for name, source in sources.items()}
        results = study.evaluate(models, renamed, n_splits=study.n_splits // 2)
        log_errors = compute_log_errors(results)
        fits = results[results.method == SUBJECT]
        rows[label] = {
            "count": len(sources),
            **{peer: format_error_ratios(results, peer)[SUBJECT] for peer in PEERS},
            "tables won against logistic regression": np.sum(
                log_errors[SUBJECT] < log_errors["logistic regression"]
            ),
            "fits that warn": f"{fits.warned.sum()} of {len(fits)}",
        }
    table = pd.DataFrame(rows).T.rename_axis("tables")
    study.report("classification", "Log loss divided by each peer's", table)
