"""The scores of the chapter on language models, on made-up tokens."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import uqbook
from uqbook.evidence import language
from uqbook.evidence.intervals import select, summarise
from uqbook.lab.datasets.texts import DOMAINS, packed


def made_up(seed=0, documents=12, length=150):
    """Errors follow the confidence, every measure is noise, and half of the errors are fixable."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([DOMAINS, range(documents), range(1, length + 1)])
    tokens = index.to_frame(index=False, name=["domain", "document", "end"]).assign(posterior="dropout")
    tokens[[*uqbook.MEASURES, "confidence"]] = rng.random((len(tokens), 18))
    tokens["wrong"] = rng.random(len(tokens)) > tokens["confidence"]
    tokens["large wrong"] = rng.random(len(tokens)) < 0.5
    return tokens


def test_the_weighted_auroc_is_scikit_learns_within_strata_weighted_by_pairs():
    rng = np.random.default_rng(0)
    scores, positive, strata = rng.integers(8, size=300).astype(float), rng.random(300) < 0.3, rng.integers(4, size=300)
    scores[strata == 1] += 7  # Its lowest score ties with the highest of the stratum before.
    positive[strata == 3] = True  # no pair
    weights = rng.integers(4, size=(3, 300)).astype(float)
    for row, found in zip(weights, language.weighted_auroc(scores, positive, weights, strata), strict=True):
        groups = [strata == each for each in range(3)]
        areas = [roc_auc_score(positive[each], scores[each], sample_weight=row[each]) for each in groups]
        pairs = [row[each & positive].sum() * row[each & ~positive].sum() for each in groups]
        assert found == pytest.approx(np.average(areas, weights=pairs), abs=1e-12)
    assert np.isnan(language.weighted_auroc(scores, positive | True, weights, strata)).all()


def test_matching_removes_a_score_that_only_follows_the_confidence_and_keeps_one_that_knows_more():
    tokens = made_up()
    tokens["TU(B/C2)"], tokens["EU(C2)"] = -tokens["confidence"], tokens["EU(C2)"] + 0.3 * tokens["wrong"]
    table = select(language.score_tokens(tokens, 0), dataset="english", question="wrong")
    found = table.set_index(["measure", "metric"])["value"]
    assert found["TU(B/C2)", "auroc"] == pytest.approx(5 / 6, abs=0.02)
    assert found["TU(B/C2)", "matched-auroc"] == pytest.approx(0.5, abs=0.06)
    assert found["EU(C2)", "matched-auroc"] == pytest.approx(1 - 0.7**2 / 2, abs=0.03)


def test_the_interval_covers_although_the_tokens_of_a_document_are_alike():
    rng, covered = np.random.default_rng(0), []
    rows = pd.DataFrame({"domain": "novel", "document": np.repeat(range(80), 20)})
    weights = language.document_weights(rows, 100)
    assert (weights.sum(1) == len(rows)).all()
    for _ in range(200):
        scores = rng.normal(size=80).repeat(20) + 0.3 * rng.normal(size=len(rows))
        positive = rng.random(len(rows)) < rng.random(80).repeat(20)
        first, *others = language.weighted_auroc(scores, positive, weights, np.zeros(len(rows)))
        covered.append(abs(first - 0.5) < 1.96 * np.std(others, ddof=1))
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.parametrize(("sign", "verdict"), [(1, "reproduced"), (-1, "not reproduced")])
def test_every_hypothesis_can_hold_and_can_fail(sign, verdict):
    tokens = made_up()
    fixable = tokens["wrong"] & ~tokens["large wrong"]
    tokens["EU(C2)"] += sign * 0.2 * fixable
    table = language.score_tokens(tokens, 20)
    # Entropy finds the wrong tokens and no fixable error, or else the reverse.
    entropy = (table["measure"] == "TU(B/C2)") & ((table["question"] == "wrong") == (sign == 1))
    table.loc[entropy, "value"] += 0.3
    table.loc[(table["measure"] == "EU(C2)") & (table["question"] == "wrong") & (sign == -1), "value"] += 0.3
    assert set(language.verdicts(table)["verdict"]) == {verdict}


def test_a_shift_is_judged_by_whole_documents():
    tokens = made_up(length=20)
    tokens["EU(C2)"] += 0.6 * (tokens["domain"] == "german")  # Tokens overlap, and the documents' means do not.
    table = select(language.score_tokens(tokens, 5), question="shift", measure="EU(C2)")
    found = summarise(table, "against").set_index("against")["value"]
    assert found["german"] == 1 and found["novel"] < 0.8


def test_the_tokens_of_a_passage_spell_its_text():
    shown = language.with_text(language.first_passages(made_up(length=40).query("end % 4 == 0")))
    for domain, rows in shown.groupby("domain"):
        assert "".join(rows["token"]) == next(iter(packed()[domain].values()))[:40]
    assert (shown["outcome"] == "fixable").equals(shown["wrong"] & ~shown["large wrong"])
