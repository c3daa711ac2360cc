import numpy as np
import pandas as pd
import pytest

from uqbook.files import tables
from uqbook.files.matrices import Layout, read_matrix

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["cat", "sea lion", "dog, small"]
LOGITS = 3 * np.random.default_rng(0).normal(size=(8, 3))
PROBS = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
SHUFFLED = [17, 3, 250, 4, 9, 81, 12, 0]

WRITERS = {
    "savetxt": lambda path, x: np.savetxt(path, x),
    "savetxt with commas": lambda path, x: np.savetxt(path, x, delimiter=","),
    "savetxt with a header": lambda path, x: np.savetxt(path, x, delimiter=",", header="a,b,c"),
    "savetxt with a bare header": lambda path, x: np.savetxt(path, x, header="a b c", comments=""),
    "savetxt padded": lambda path, x: np.savetxt(path, x, fmt="%26.17g"),
    "savetxt with row numbers": lambda path, x: np.savetxt(path, np.c_[np.arange(8), x], delimiter=","),
    "pandas": lambda path, x: pd.DataFrame(x).to_csv(path),
    "pandas without index": lambda path, x: pd.DataFrame(x).to_csv(path, index=False),
    "pandas without header": lambda path, x: pd.DataFrame(x).to_csv(path, header=False),
    "pandas with names": lambda path, x: pd.DataFrame(x, SHUFFLED, NAMES).to_csv(path),
    "pandas with a named index": lambda path, x: pd.DataFrame(x, SHUFFLED).to_csv(path, index_label="image_id"),
    "pandas twice": lambda path, x: pd.DataFrame(x).reset_index(names="Unnamed: 0").to_csv(path),
    "pandas with file names": lambda path, x: pd.DataFrame(x, [f"{i}.png" for i in range(8)]).to_csv(
        path, header=False
    ),
    "pandas with labels": lambda path, x: pd.DataFrame(x).assign(label=x.argmax(1)).to_csv(path, index=False),
    "pandas with a seed and a fold": lambda path, x: (
        pd.DataFrame(x, columns=NAMES).assign(seed=0, fold=[0, 1] * 4).to_csv(path)
    ),
    "pandas with an epoch and a rate": lambda path, x: (
        pd.DataFrame(x).assign(epoch=10, lr=1e-3).to_csv(path, index=False)
    ),
    "pandas with a confidence": lambda path, x: (
        pd.DataFrame(x, columns=NAMES).assign(confidence=PROBS.max(1)).to_csv(path)
    ),
    "pandas with notes": lambda path, x: (
        pd.DataFrame(x)
        .assign(remark=["a; b", "", 'two\n# "lines"', "3"] * 2, notes="", correct=True)
        .to_csv(path, index=False)
    ),
    "pandas with hashtags": lambda path, x: pd.DataFrame(x, [f"#tag{i}" for i in range(8)]).to_csv(path, header=False),
    "pandas with an index of any name": lambda path, x: pd.DataFrame(x, list("abcdefgh")).to_csv(
        path, index_label="tweet"
    ),
    "pandas with tabs": lambda path, x: pd.DataFrame(x, columns=NAMES).to_csv(path, sep="\t"),
    "R": lambda path, x: pd.DataFrame(x, range(1, 9), NAMES).to_csv(path, index_label=False),
    "European spreadsheet": lambda path, x: pd.DataFrame(x, columns=NAMES).to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "quoted decimal commas": lambda path, x: pd.DataFrame(x).to_csv(path, decimal=",", index=False, header=False),
}


@pytest.fixture
def read(tmp_path):
    def read(text, probs=False, **options):
        (tmp_path / "m.csv").write_text(text, encoding="utf-8")
        return read_matrix(tmp_path / "m.csv", probs=probs, layout=Layout(**options))

    return read


def ids(matrix):
    return {column.name: column.cells for column in matrix.row_names if column.is_id}


@pytest.mark.parametrize("probs", [False, True])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_gives_the_same_values(tmp_path, writer, probs):
    values = PROBS if probs else LOGITS
    WRITERS[writer](tmp_path / "m.csv", values)
    np.testing.assert_array_equal(read_matrix(tmp_path / "m.csv", probs=probs, layout=Layout()).values, values)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nMy model;;\n;;\na;b;c\n1,5;\u22122;0\n0,25;1;3\n;;\n",
        "Model:,ResNet\n\na,b,c\n1.5,-2,0\n\n0.25,1,3",
        "1.5, -2, 0,\r0.25, 1, 3,\r",
        ",,,\n,1.5,-2,0\n,0.25,1,3\n",
    ],
)
def test_spreadsheet_margins(read, text):
    assert read(text).values.tolist() == [[1.5, -2, 0], [0.25, 1, 3]]


def test_names_and_ids_are_kept(read):
    matrix = read('file,"a, b",c\n007,0.5,1.5\n=x,2.5,0.5\ny,1.5,0.5\n')
    assert (matrix.classes, ids(matrix)) == (["a, b", "c"], {"file": ["007", "=x", "y"]})


@pytest.mark.parametrize(
    ("text", "probs"),
    [
        ("1,0,0\n0,1,0\n", True),
        ("0.0,1.0\n0.5,0.5\n", True),
        ("1,0\n0.5,0.5\n", True),
        ("2,0,1\n5,3,1\n", False),
        ("0,1.5\n0,-2.5\n0,0.5\n0,0.1\n0,0.3\n", False),
    ],
)
def test_round_numbers_are_still_data(read, text, probs):
    assert read(text, probs).values.tolist() == [list(map(float, line.split(","))) for line in text.split()]


def test_a_class_called_y_is_not_taken_for_the_labels(read):
    assert read("x,y,z\n1,0,0\n0,1,0\n", probs=True).classes == ["x", "y", "z"]


def test_pandas_header_of_two_classes_is_announced(read):
    with pytest.warns(UserWarning, match="--no-header"):
        assert read("0,1\n0.25,0.75\n", probs=True).values.tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,2\n3,1,0\n", "--header or --no-header"),
        ("2,0,1\n0.5,0.1,0.3\n", "--header or --no-header"),
        ("0.0,1.0,2.0\n0.5,0.1,0.3\n", "--header or --no-header"),
        ("17,0.5,0.1\n3,0.2,0.7\n", "--index or --no-index"),
        ("0.5,0.1,1\n0.2,0.7,0\n0.3,0.7,1\n0.1,0.6,1\n0.9,0.4,0\n", "column 3 holds whole numbers"),
        ("0.5,n/a\n0.5,0.1\n", "line 1, column 2 holds 'n/a'"),
        ("NA,NA\n0.5,0.1\n0.2,0.3\n", "line 1, column 1 holds 'NA'"),
        ("0.5,0.1\n#N/A,0.1\n0.3,0.1\n", "line 2, column 1 holds '#N/A'"),
        ("0.5,0.1\n,\n0.3,0.1\n", "line 2, column 1 is empty"),
        ("0.5,,0.1\n0.3,,0.1\n", "line 1, column 2 is empty"),
        ("0.5,0.1,0.2\n0.3,0.1", "line 2 has 2 cells.*truncated"),
        ("0.5;1,234\n0.5;0.1\n", "points and commas"),
        ("id,a,b\nx,0.5,0.1\nTotal,0.5,0.1\n", "summary"),
        ("0.5,0.1\n0.25,0.2\n1.5,0.4\n2.25,0.7\n", "summary"),
        (",0,1\n0,0.5,0.1\n,0,1\n0,0.2,0.3\n", "line 3 repeats the header"),
        ("a,b,c\n0.5,(0.1),1.5\n0.5,(0.3),2.5\n", r"column 2 holds '\(0.1\)'"),
        ("a,b\n", "no data"),
        ('a,b\n"0.5,0.1\n', "cannot be split"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "extra",
    [
        {"height": SHUFFLED},
        {"p_true": PROBS[:, 0]},
        {"loss": -np.log(PROBS[:, 0])},
        {"energy": LOGITS.sum(1)},
        {"beta": 0.5},
        {"is_ood": 0},
        {"rep": -1},
        {"sentiment": [-1, 0, 1, 0] * 2},
        {"cluster": [-1, 4, 2, 0] * 2},
    ],
)
def test_a_doubtful_column_must_be_named(read, extra):
    text, (name,) = pd.DataFrame(LOGITS, columns=NAMES).assign(**extra).to_csv(index=False), extra
    with pytest.raises(ValueError, match=f"column '{name}' .*--columns"):
        read(text)
    np.testing.assert_array_equal(read(text, skip_columns=[name]).values, LOGITS)
    np.testing.assert_array_equal(read(text, columns=["dog, small", "sea*,cat"]).values, LOGITS[:, ::-1])
    assert read(text, columns=["*"]).classes == [*NAMES, name]


def test_whole_numbers_stand_out_in_a_few_rows(read):
    with pytest.raises(ValueError, match="'cluster' holds whole numbers"):
        read(pd.DataFrame(LOGITS[:3], columns=NAMES).assign(cluster=[-1, 0, 1]).to_csv(index=False))


@pytest.mark.parametrize("fixed", [0, -10000])
def test_a_class_may_have_one_logit_throughout(read, fixed):
    for frame in (pd.DataFrame({"no": fixed, "yes": LOGITS[:, 0]}), pd.DataFrame(LOGITS).assign(**{"3": fixed})):
        np.testing.assert_array_equal(read(frame.to_csv(index=False)).values, frame)
    frame = pd.DataFrame(LOGITS, columns=NAMES).assign(other=float(fixed))
    with pytest.warns(UserWarning, match=f"'other' is {fixed} throughout"):
        np.testing.assert_array_equal(read(frame.to_csv(index=False)).values, frame)


def test_a_column_outside_a_series_is_doubtful(read):
    text = "logit_a,logit_b,x\n0.5,-1.5,-2.5\n1.5,0.25,3.5\n"
    with pytest.raises(ValueError, match="column 'x' is not named like a class"):
        read(text)
    with pytest.raises(ValueError, match="no column 'z', only these: logit_a, logit_b, x"):
        read(text, columns=["z"])


@pytest.mark.parametrize("names", ["fold call raise", "win draw loss", "seed image root"])
@pytest.mark.parametrize(("values", "probs"), [(LOGITS, False), (PROBS, True), (np.eye(3)[[0, 1] * 4], True)])
def test_a_class_may_be_named_like_bookkeeping(read, names, values, probs):
    text = pd.DataFrame(values, columns=names.split()).assign(epoch=7).to_csv()
    assert read(text, probs).classes == names.split()


def test_probabilities_keep_the_columns_that_they_need(read):
    assert read("energy,health\n0.25,0.75\n0.5,0.5\n", probs=True).classes == ["energy", "health"]
    assert read("a,0,1\nb,1,0\n", probs=True).values.tolist() == [[0, 1], [1, 0]]


def test_a_class_may_have_no_name(read):
    assert read("a,,b\n0.5,1.5,2.5\n").values.tolist() == [[0.5, 1.5, 2.5]]


def test_columns_go_by_number_without_a_header(read):
    matrix = read("0.5,a,7,1.5\n2.5,b,7,3.5\n", id_column="2", skip_columns=["3"])
    assert (matrix.values.tolist(), ids(matrix)) == ([[0.5, 1.5], [2.5, 3.5]], {"2": ["a", "b"]})


def test_all_that_is_left_out_is_listed(read):
    matrix = read("Results\n# by me\nid,a,b,seed,\n#metoo,0.5,1.5,3,\n#remark\nx,2.5,0.5,3,\n,,,,\n")
    assert ids(matrix) == {"id": ["#metoo", "x"]}
    assert matrix.left_out == [
        "line 1 ('Results')",
        "line 2 ('# by me')",
        "line 5 ('#remark')",
        "line 7 (empty)",
        "column 5 (empty)",
        "column 'seed'",
    ]


def test_classes_that_look_like_an_input_are_doubted(read):
    with pytest.warns(UserWarning, match="--header"):
        read(pd.DataFrame(LOGITS, columns=[-1, 0, 1]).to_csv(index=False))


def test_flags_settle_an_ambiguous_file(read):
    text = "0,1,2\n3,1,0\n"
    assert read(text, header=True, index=False).values.tolist() == [[3, 1, 0]]
    assert read(text, header=False, index=True).values.tolist() == [[1, 2], [1, 0]]


def test_other_encodings_and_huge_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "m.csv").write_text("0.5,0.1\n", encoding="utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        read_matrix(tmp_path / "m.csv", probs=False, layout=Layout())
    monkeypatch.setattr(tables, "MAX_TEXT_BYTES", 4)
    with pytest.raises(ValueError, match="limit"):
        read_matrix(tmp_path / "m.csv", probs=False, layout=Layout())
