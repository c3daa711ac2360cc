import numpy as np
import pandas as pd
import pytest
import torch

from uqbook.evidence import showing
from uqbook.evidence.intervals import summarise
from uqbook.evidence.predictors import predictions
from uqbook.evidence.scoring import AUROC, DETECTION, histogram, score, separate


def test_the_bootstrap_gives_the_standard_error_of_the_mann_whitney_statistic():
    rng = np.random.default_rng(0)
    one, other = (pd.DataFrame({"a": rng.random(200)}) for _ in range(2))
    found = summarise(separate(one, other, 200, AUROC).assign(run=0), "measure").iloc[0]
    assert (found["high"] - found["value"]) / 1.96 == pytest.approx(np.sqrt(401 / (12 * 200 * 200)), rel=0.15)


def test_measures_share_their_resamples():
    values = np.random.default_rng(0).random(50)
    table = score(pd.DataFrame({"a": values, "b": 2 * values}), np.arange(50) % 2, AUROC, resamples=5)
    both = table.pivot_table("value", "resample", "measure")
    assert both["a"].nunique() > 1 and both["a"].equals(both["b"])


def test_a_model_without_errors_has_no_score():
    assert score(pd.DataFrame({"a": [1, 2]}), [False, False], DETECTION)["value"].isna().all()


def test_values_outside_a_histogram_go_to_its_outer_bins():
    assert histogram([-1, 0.2, 0.7, np.inf], np.array([0, 0.5, 1]))["share"].tolist() == [0.5, 0.5]


def test_the_average_is_one_of_probabilities_and_each_input_draws_its_own_sample():
    # The mean logit would pick class 0.
    found = predictions(torch.tensor([[30.0, 0], [0, 3], [0, 3]]).expand(3000, 3, 2))
    assert (found["single"] == 0).all() and (found["average"] == 1).all()
    assert found["sampled"].double().mean() == pytest.approx(2 / 3, abs=0.03)


def test_the_lowest_fpr_wins():
    rows = [(metric, name, value) for metric in ("auroc", "fpr95") for name, value in [("a", 0.9), ("b", 0.2)]]
    table = pd.DataFrame(rows, columns=["metric", "measure", "value"]).assign(run=0, resample=0, posterior="p")
    assert showing.winners(table, ["posterior"]).loc["p"].to_dict() == {"AUROC": "a 0.900", "FPR95": "b 0.200"}
