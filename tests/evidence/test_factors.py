import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.metrics import roc_auc_score

from uqbook.evidence import factors, published
from uqbook.evidence.intervals import MissingError, select


def test_sharpened_scores_against_scipy_and_scikit_learn():
    torch.manual_seed(0)
    logits = {name: torch.randn(30, 3, 4, dtype=torch.float64) for name in ["training", "test", "svhn"]}
    table = factors.scores(logits, {"training": logits["training"][:, 0].argmax(-1), "test": torch.zeros(30)}, 0)
    p = (2.5 * torch.cat([logits["test"], logits["svhn"]])).softmax(-1).numpy()
    information = stats.entropy(p.mean(1), axis=-1) - stats.entropy(p, axis=-1).mean(1)
    sharp = select(table, factor=2.5).set_index(["metric", "measure"])["value"]
    assert sharp["auroc", "EU(C2)"] == pytest.approx(roc_auc_score(np.arange(60) >= 30, information))
    assert sharp["confidence"].item() == pytest.approx(p[:30].max(-1).mean())
    assert sharp["accuracy"].item() == pytest.approx(np.mean(p[:30].argmax(-1) == 0))
    assert set(table["against"].dropna()) == {"svhn"}


def made_up(like_the_paper):
    """Three runs of each arm. One that is unlike the paper has the opposite order, and a larger lead."""
    theirs, rng, rows = (
        select(published.table(), task="ood", dataset="cifar10", against="svhn"),
        np.random.default_rng(0),
        [],
    )
    for (arm, factor), alike in like_the_paper.items():
        values = theirs["value"] if alike else 1.5 - theirs["value"] + 0.3 * (theirs["measure"] == "TU(B/C2)")
        about = {"arm": arm, "factor": factor, "optimiser": "sgd", "epochs": 1}
        rows += [theirs.assign(value=values + 1e-9 * rng.random(), run=run, **about) for run in range(3)]
    return pd.concat(rows, ignore_index=True)


ARMS = ["longer", "shorter", "other-optimiser", "other-network", "papers-recipe"]
CHANGED = [("base", 2.5), *((arm, 1) for arm in ARMS)]


def judged(table):
    """The outcomes against SVHN stand for both OOD sets."""
    found = factors.outcomes(table)
    return factors.judged(pd.concat([found, found.assign(against="cifar100")]))


@pytest.mark.parametrize("base", [False, True])
def test_every_expectation_can_hold_and_can_fail(base):
    opposite, same = (made_up({("base", 1): base} | dict.fromkeys(CHANGED, alike)) for alike in (not base, base))
    directed = ["fails", "fails", "holds"] if base else ["holds", "holds", "fails"]
    assert judged(opposite)["verdict"].tolist() == [*directed, "fails", "fails", directed[0]] * 4
    assert judged(same)["verdict"].tolist() == (["fails"] * 3 + ["holds"] * 2 + ["fails"]) * 4


def test_an_arm_that_is_not_recorded_is_an_error():
    with pytest.raises(MissingError, match="longer"):
        judged(made_up({("base", 1): False, ("base", 2.5): True}))


def test_each_verdict_stands_under_its_own_change_and_outcome():
    alike = dict.fromkeys([("base", 1), *CHANGED], False) | {("base", 2.5): True, ("shorter", 1): True}
    found = factors.verdicts(judged(made_up(alike)))["SVHN"]
    assert found[["Sharper logits", "Shorter training", "Another network"]].to_dict() == {
        ("Sharper logits", "Lead falls"): "holds",
        ("Sharper logits", "Correlation rises"): "holds",
        ("Shorter training", "Lead rises"): "fails",
        ("Shorter training", "Correlation falls"): "fails",
        ("Another network", "Lead stays"): "holds",
        ("Another network", "Correlation stays"): "holds",
    }


def test_the_interval_of_more_members_stays_in_its_range():
    base, alike, unlike = (made_up({("base", 1): each}) for each in (False, True, False))
    whole = pd.concat([select(alike, run=0), select(unlike, run=[1, 2])]).drop(columns=["arm", "optimiser", "epochs"])
    few, many = [pd.concat([each, each.assign(against="cifar100")]) for each in (base, whole)]
    found = select(factors.more_members(factors.outcomes(few), many), against="svhn", metric=factors.AGREEMENT)
    assert found["high"].item() == 2


def test_more_members_are_compared_on_the_runs_that_the_base_has():
    base = made_up({("base", 1): False})
    whole = made_up({("base", 1): True}).drop(columns=["arm", "optimiser", "epochs"])
    extra = select(base, run=0)[whole.columns].assign(run=3)
    few, many = [pd.concat([each, each.assign(against="cifar100")]) for each in (base, pd.concat([whole, extra]))]
    found = factors.more_members(factors.outcomes(few), many).set_index(["against", "metric"])["value"]
    first, second = (select(each, run=0).set_index("measure")["value"] for each in (base, whole))
    moved = second - first
    assert found["svhn", "lead"] == pytest.approx(moved["TU(B/C2)"] - moved["EU(C2)"])
    assert found["svhn", "rank-correlation"] == pytest.approx(1 - stats.spearmanr(first, second).statistic)
