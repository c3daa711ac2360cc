import pandas as pd
import pytest

from uqbook.evidence import showing


def runs(resamples=0, **counts):
    rows = [(name, run, resamples) for name, count in counts.items() for run in range(count)]
    return pd.DataFrame(rows, columns=["dataset", "run", "resample"])


def test_sets_with_the_same_number_of_runs_share_one_sentence():
    assert showing.error_bars(runs(cifar10=3, cifar100=3)) == "Intervals are 95% for the mean of 3 independent runs."


@pytest.mark.parametrize("resamples", [0, 40])
def test_a_caption_never_gives_a_set_the_runs_of_another(resamples):
    words = showing.error_bars(runs(resamples, cifar100=1, cifar10=3, svhn=1))
    assert words.startswith("From 3 runs on CIFAR-10, and one run on each of CIFAR-100 and SVHN.")
    assert ("resamples" in words) == bool(resamples)


def test_unequal_numbers_of_runs_say_nothing_of_a_single_run():
    rows = runs(40, cifar10=3, svhn=2)
    expected = "From 3 runs on CIFAR-10, and 2 runs on SVHN. Intervals are 95%, for the mean of the runs."
    assert showing.error_bars(rows) == expected
