import numpy as np
import pandas as pd
import pytest
from scipy import special

import uqbook

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
NAMES, IDS = np.array(["dog", "cat", "fox"]), [f"{n}.png" for n in range(18)]
LABELS = np.arange(18) % 3
LOGITS = 2 * np.eye(3)[LABELS] + RNG.normal(size=(5, 18, 3))
FRAMES = [pd.DataFrame(member, IDS, NAMES) for member in LOGITS]
SORTED = [frame.sort_index(axis=1) for frame in FRAMES]
ANSWERS = special.softmax(LOGITS, axis=-1).mean(axis=0).argmax(axis=1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"logits": LOGITS, "labels": pd.get_dummies(NAMES[LABELS]), "classes": NAMES},
        {"logits": LOGITS, "labels": pd.get_dummies(NAMES[LABELS], prefix="is"), "classes": NAMES},
        {"logits": LOGITS, "labels": pd.get_dummies(LABELS)[[2, 0, 1]]},
        {"logits": FRAMES, "labels": pd.get_dummies(NAMES[LABELS]), "ood": SORTED},
        {"logits": SORTED, "labels": LABELS, "classes": NAMES, "ood": FRAMES},
        {"logits": [frame.T for frame in SORTED], "labels": LABELS, "classes": NAMES, "class_axis": 1},
    ],
)
def test_columns_are_matched_by_name(arguments):
    report = uqbook.report(**arguments, sample_axis=0)
    assert report.quality.accuracy["average"] == (ANSWERS == LABELS).mean()
    assert (report.scores.prediction.to_numpy().reshape(-1, 18) == ANSWERS).all()


def test_names_that_cannot_be_matched_are_announced():
    with pytest.warns(UserWarning, match="cat, dog, fox were taken for the classes in order.*classes="):
        uqbook.report(logits=LOGITS, labels=pd.get_dummies(NAMES[LABELS]), sample_axis=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"logits": FRAMES[:2] + SORTED[2:]}, "logits have their columns in different orders"),
        ({"ood": FRAMES[:2] + SORTED[2:]}, "ood.* have their columns in different orders"),
        ({"logits": [*FRAMES[:4], FRAMES[4][::-1]]}, "rows in different orders"),
        ({"labels": pd.Series(LABELS, IDS)[::-1]}, "labels has the index of the predictions in another order"),
    ],
)
def test_frames_that_disagree_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        uqbook.report(**{"logits": FRAMES, "labels": LABELS} | arguments, sample_axis=0)
