import pytest

from uqbook import plots


def test_each_measure_has_a_colour_of_its_own():
    assert len({plots.colour(name) for name in plots.MEASURES}) == 17


def test_equal_measures_look_alike():
    assert len({(plots.colour(name), plots.marker(name)) for name in ("TU(B2)", "TU(C2)", "TU(B/C2)", "TU")}) == 1


def test_an_unknown_measure_is_refused():
    with pytest.raises(ValueError, match="'EU.D1.' is not a measure"):
        plots.colour("EU(D1)")
