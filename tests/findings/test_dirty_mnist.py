from uqbook.evidence.intervals import difference, summarise


def test_ambiguous_digits_make_entropy_worse_for_all_three_networks(rows):
    loss = difference(rows("dirty-mnist", against="fashion-mnist"), "mnist", "ambiguous-mnist", "dataset")
    assert (summarise(loss, "architecture")["value"] > 0.05).tolist() == [True] * 3


def test_clothes_stand_apart_from_clean_digits(rows):
    assert summarise(rows("dirty-mnist", dataset="mnist", against="fashion-mnist"), "architecture")["low"].min() > 0.9


def test_entropy_stays_better_than_chance_with_wide_intervals(rows):
    found = summarise(rows("dirty-mnist", dataset="ambiguous-mnist", against="fashion-mnist"), "architecture")
    assert found["low"].min() > 0.5
    assert (found["high"] - found["low"]).min() > 0.1
