from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uqbook.files.ids import Column
from uqbook.files.labels import class_numbers, read_labels
from uqbook.files.locations import locate
from uqbook.files.names import read_names
from uqbook.files.predictions import from_array

Y = np.array([2, 0, 1, 1, 0])
NAMES = ["tabby cat", "NA", "dog, small"]
PREDICTIONS = from_array(np.zeros((5, 2, 3)), "logits", probs=False)

WRITERS = {
    "savetxt": lambda path: np.savetxt(path, Y),
    "savetxt with a header": lambda path: np.savetxt(path, Y, fmt="%d", header="label"),
    "one line": lambda path: np.savetxt(path, Y[None], fmt="%d", delimiter=","),
    "one line with spaces": lambda path: np.savetxt(path, Y[None]),
    "one-hot": lambda path: np.savetxt(path, np.eye(3)[Y]),
    "one-hot with names": lambda path: pd.DataFrame(np.eye(3)[Y], columns=NAMES).to_csv(path, index=False),
    "dummies, which pandas sorts": lambda path: pd.get_dummies(np.array(NAMES)[Y]).to_csv(path, index=False),
    "dummies with a prefix": lambda path: pd.get_dummies(np.array(NAMES)[Y], prefix="is").to_csv(path),
    "dummies and notes": lambda path: (
        pd.get_dummies(np.array(NAMES)[Y]).assign(remark="seen").to_csv(path, index=False)
    ),
    "dummies of numbers": lambda path: pd.get_dummies(Y, dtype=int)[[2, 0, 1]].to_csv(path, index=False),
    "hashtags as ids": lambda path: pd.Series(Y, ["#a", "b", "#c", "d", "#e"]).to_csv(path, header=False),
    "ids last": lambda path: pd.DataFrame({"animal": Y, "id": range(5)}).to_csv(path, index=False),
    "pandas": lambda path: pd.Series(Y).to_csv(path),
    "pandas after a shuffled split": lambda path: pd.Series(Y, [40, 2, 7, 31, 0], name="digit").to_csv(path),
    "pandas without header": lambda path: pd.Series(Y).to_csv(path, header=False),
    "pandas without index": lambda path: pd.Series(Y, name="digit").to_csv(path, index=False),
    "names": lambda path: pd.Series(np.array(NAMES)[Y]).to_csv(path, index=False, header=False),
    "names with a header": lambda path: pd.Series(np.array(NAMES)[Y], name="animal").to_csv(path),
    "among other columns": lambda path: pd.DataFrame({"file": list("abcde"), "Label": Y, "size": 3}).to_csv(path),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_gives_the_same_labels(tmp_path, writer):
    WRITERS[writer](tmp_path / "y.csv")
    assert read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, NAMES).tolist() == Y.tolist()


def test_one_hot_names_that_do_not_match(tmp_path):
    pd.get_dummies(np.array(["b", "a", "fox"])[Y]).to_csv(tmp_path / "y.csv")
    with pytest.raises(ValueError, match="'a' in another place"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, ["b", "a", "c"])
    with pytest.warns(UserWarning, match="a, b, fox were taken for the classes in order"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, None)


@pytest.mark.parametrize("above", ["c,a,b\nbool,bool,bool", "c,a,b\nx,y,z", "Labels,,\nis_c,is_a,is_b\n0/1,0/1,0/1"])
def test_units_do_not_replace_the_header(tmp_path, above):
    np.savetxt(tmp_path / "y.csv", np.eye(3)[Y][:, [2, 0, 1]], fmt="%d", delimiter=",", header=above, comments="")
    assert read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, list("abc")).tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("row", "flaw"), [("0,l,0", ", column 2 holds 'l'"), ("0,1,", ", column 3 holds ''"), ("1,1,0", " marks 2 classes")]
)
def test_a_bad_one_hot_cell_is_named(tmp_path, row, flaw):
    (tmp_path / "y.csv").write_text(f"a,b,c\n0,0,1\n1,0,0\n{row}\n0,1,0\n1,0,0\n", encoding="utf-8")
    with pytest.raises(ValueError, match=f"line 4{flaw}"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, list("abc"))


def test_dummies_without_a_class_that_never_occurs(tmp_path):
    pd.get_dummies(list("caacc")).to_csv(tmp_path / "y.csv", index=False)
    assert read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, list("abc")).tolist() == [2, 0, 0, 2, 2]


def test_one_row_too_many_is_no_header(tmp_path):
    pd.Series([1, *Y], list("abcdef")).to_csv(tmp_path / "y.csv", header=False)
    with pytest.raises(ValueError, match="6 labels"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, None)


def test_tokens_with_an_ignored_label(tmp_path):
    np.savetxt(tmp_path / "y.csv", [[2, 0, -100], [1, -100, -100]], fmt="%d", delimiter=",")
    tokens = from_array(np.zeros((2, 3, 4, 3)), "logits", probs=False)
    assert read_labels(locate(tmp_path / "y.csv"), tokens, None, -100).tolist() == [2, 0, -1, 1, -1, -1]


def test_a_column_by_name(tmp_path):
    pd.DataFrame({"guess": 0, "animal": Y}).to_csv(tmp_path / "y.csv")
    assert read_labels(locate(f"{tmp_path}/y.csv:animal"), PREDICTIONS, None).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="3 columns.*y.csv:animal"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, None)


def test_a_leading_zero_is_a_header_only_beside_predictions_from_pandas(tmp_path):
    pd.Series(Y).to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(ValueError, match="6 labels.*5 inputs.*pandas"):
        read_labels(locate(tmp_path / "y.csv"), PREDICTIONS, None)
    from_pandas = replace(PREDICTIONS, class_names=["0", "1", "2"])
    assert read_labels(locate(tmp_path / "y.csv"), from_pandas, None).tolist() == Y.tolist()


def test_labels_in_another_order_are_refused(tmp_path):
    pd.DataFrame({"label": Y, "id": list("abdce")}).to_csv(tmp_path / "y.csv")
    known = replace(PREDICTIONS, row_names=[Column("m.csv", "id", list("abcde"), True)])
    with pytest.raises(ValueError, match="another order: row 3"):
        read_labels(locate(tmp_path / "y.csv"), known, None)


@pytest.mark.parametrize(
    ("labels", "names"),
    [(Y[:, None], None), (Y.astype(float), None), (np.array([3, 5, 8])[Y], ["3", "5", "8"]), (Y + 1, ["1", "2", "3"])],
)
def test_arrays(labels, names):
    assert class_numbers(labels, "labels", PREDICTIONS, names).tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("labels", "names", "cause"),
    [
        (Y + 1, None, "input 0 .* '3', out of range.*count from 1"),
        (Y - 1, None, "input 1 .* '-1', out of range"),
        (Y / 2, None, "input 2 .* '0.5'"),
        (Y[:4], None, "4 labels.*5 inputs"),
        (Y[:2], None, "check the sample axis"),
        (np.full((5, 3), 1 / 3), None, "not one-hot"),
        (np.zeros((5, 2)), None, r"shape \(5, 2\)"),
        (list("abcab"), None, "give the class names"),
        (list("abcad"), list("abc"), "input 4 .* not among the class names"),
        (list("abbab"), list("abb"), "share a name"),
        (Y, ["0", "2", "1"], "names or positions"),
        (Y, ["logit_0", "logit_2", "logit_1"], "names or positions"),
    ],
)
def test_refusals(labels, names, cause):
    with pytest.raises(ValueError, match=cause):
        class_numbers(labels, "labels", PREDICTIONS, names)


@pytest.mark.parametrize(
    "text",
    [
        "tabby cat\nNA\ndog, small\n",
        '\ufeffname\r\ntabby cat\r\nNA\r\n"dog, small"\r\n\r\n',
        'tabby cat,NA,"dog, small"',
        ',0\n0,tabby cat\n1,NA\n2,"dog, small"\n',
        "id;group;name\n3;x;dog, small\n1;x;tabby cat\n2;x;NA\n",
        'tabby cat,0\nNA,1\n"dog, small",2\n',
    ],
)
def test_class_names(tmp_path, text):
    (tmp_path / "names.txt").write_text(text, encoding="utf-8", newline="")
    assert read_names(locate(tmp_path / "names.txt"), 3) == NAMES


@pytest.mark.parametrize("text", ["a\nb\n", "a\nb\nc\nd\n", "name\na\nb\n", "0,a\n1,b\n2,c\n3,d\n", "0,a\n1,b\n5,c\n"])
def test_class_names_of_another_number(tmp_path, text):
    (tmp_path / "names.txt").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match="3 classes"):
        read_names(locate(tmp_path / "names.txt"), 3)
