import runpy
from pathlib import Path

from PIL import Image

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "front_picture.py"))


def test_the_picture_shows_the_committed_tables():
    expected = SCRIPT["description"](SCRIPT["findings"]())
    with Image.open(SCRIPT["PICTURE"]) as picture:
        assert picture.text["Description"] == expected, "Run: python scripts/front_picture.py"


def test_entropy_is_ahead_in_four_tasks_level_on_ambiguous_digits_and_behind_under_attack():
    means = SCRIPT["findings"]().pivot(index="case", columns="measure", values="value")
    lead = means["TU(B/C2)"] - means["EU(C2)"]
    assert (lead > 0.01).sum() == 4
    assert abs(lead["Ambiguous digits → clothes"]) < 0.005
    assert lead["CIFAR-10 → a PGD attack"] < -0.01
