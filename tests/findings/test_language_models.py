import pytest

from uqbook import MEASURES
from uqbook.evidence import language
from uqbook.evidence.claims.judging import evaluate, lead
from uqbook.evidence.intervals import difference, summarise
from uqbook.evidence.language import DOUBT, ENTROPY, INFORMATION

COLUMN_1 = ["EU(A1)", "EU(B1)", "EU(C1)"]


@pytest.fixture(scope="module")
def english(rows):
    where = {"dataset": "english", "posterior": "dropout", "metric": "auroc"}
    return lambda **more: rows("language-models", **where | more)


def test_there_are_enough_fixable_errors_and_most_guesses_are_wrong(rows):
    counts = rows("language-models.domains", posterior="dropout").set_index("domain")
    assert counts["fixable"].drop("german").sum() >= language.LEAST_POSITIVES
    assert (counts["wrong"] > counts["tokens"] / 2).all()


def test_one_part_of_the_hypothesis_fails_since_among_errors_entropy_is_below_chance(rows):
    verdicts = language.verdicts(rows("language-models"))
    (failed,) = verdicts[verdicts["verdict"] != "reproduced"].itertuples()
    assert (failed.question, failed.statistic, failed.verdict) == ("fixable error", "Entropy", "not reproduced")
    assert failed.high < 0.5


def test_for_wrong_tokens_the_highest_probability_beats_all_17_measures(english):
    assert evaluate(lead([DOUBT], MEASURES), english(question="wrong")).low > 0


def test_matched_on_confidence_both_measures_are_close_to_chance_for_wrong_tokens(english):
    found = summarise(english(question="wrong", metric="matched-auroc", measure=[ENTROPY, INFORMATION]), "measure")
    assert (found["low"] > 0.45).all() and (found["high"] < 0.55).all()


def test_among_errors_entropy_read_backwards_is_about_as_good_until_we_match(english):
    found = summarise(english(question="fixable error"), "measure").set_index("measure")["value"]
    assert 1 - found[ENTROPY] == pytest.approx(found[INFORMATION], abs=0.02)
    matched = english(question="fixable error", metric="matched-auroc")
    assert evaluate(lead([INFORMATION], [ENTROPY, DOUBT]), matched).low > 0.05


def test_mutual_information_tells_the_fixable_from_the_spoilt(english):
    assert summarise(english(question="fixable or spoilt", measure=INFORMATION), "measure")["low"].item() > 0.55


def test_under_mere_noise_mutual_information_adds_nothing(english):
    noise = english(posterior="noise", question="fixable", metric="matched-auroc", measure=INFORMATION)
    assert summarise(noise, "measure")["high"].item() < 0.52


def test_tu_and_au_find_wrong_tokens_and_eu_fixable_errors_best_of_all_in_column_1(english):
    epistemic = [name for name in MEASURES if name.startswith("EU")]
    others = [name for name in MEASURES if name not in epistemic]
    sampled = [name for name in epistemic if name not in COLUMN_1]
    for question, ahead, behind in [
        ("wrong", others, epistemic),
        *((task, *pair) for task in ("fixable", "fixable error") for pair in [(sampled, others), (COLUMN_1, sampled)]),
    ]:
        found = summarise(english(question=question), "measure").set_index("measure")
        assert found["low"][ahead].min() > found["high"][behind].max()


def test_both_notice_german_and_entropy_separates_english_domains_better(rows):
    shifts = rows("language-models", posterior="dropout", question="shift", measure=[ENTROPY, INFORMATION])
    assert summarise(shifts[shifts["against"] == "german"], ["dataset", "measure"])["low"].min() > 0.95
    gaps = summarise(difference(shifts[shifts["against"] != "german"], ENTROPY, INFORMATION), "against")
    assert len(gaps) == 2 and (gaps["low"] > 0).all()
