import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import uqbook
from uqbook.cli import report

pytestmark = [
    pytest.mark.usefixtures("saved"),
    pytest.mark.filterwarnings("ignore:3 samples are too few", "ignore:There is only one sample"),
]
RNG = np.random.default_rng(1)


def invoke(command):
    app = typer.Typer()
    app.command()(report.report)
    return CliRunner().invoke(app, command.split())


@pytest.mark.filterwarnings("ignore:The 3 files after --ood")
@pytest.mark.parametrize(
    "sources",
    [
        "run.npz:logits --ood run.npz:noise",
        "m*.csv --ood noise=noise-?.csv",
        "m*.csv --ood noise-0.csv --ood noise-1.csv --ood noise-2.csv",
    ],
)
def test_report_equals_the_python_call(saved, sources):
    assert invoke(f"{sources} --logits --labels run.npz:labels --out page.html").exception is None
    expected = uqbook.report(logits=saved.logits, labels=saved.labels, ood={"noise": saved.ood})
    page = Path("page.html").read_text(encoding="utf-8")
    assert '<span class="name">noise</span>' in page
    assert all(f"{threshold}</b>" in page for threshold in expected.recommendations.threshold)


def page_of(command):
    assert invoke(f"{command} --out page.html").exception is None
    return Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("shape", "order", "members", "options"),
    [
        ((150,), (0, 1, 2), 0, ""),
        ((150,), (1, 0, 2), 0, "--sample-axis 0"),
        ((150,), (0, 2, 1), 0, "--sample-axis -1 --class-axis 1"),
        ((25, 6), (0, 2, 1, 3), 0, "--sample-axis 1"),
        ((25, 2, 3), (0, 3, 4, 1, 2), 0, "--sample-axis 1 --class-axis 2"),
        ((150,), (1, 0, 2), 3, ""),
        ((150,), (1, 0, 2), 1, ""),
        ((150,), (1, 2, 0), 3, "--class-axis 0"),
        ((25, 2, 3), (3, 0, 4, 1, 2), 3, "--class-axis 1"),
    ],
)
def test_the_printed_code_runs_on_the_files_that_it_was_made_from(saved, shape, order, members, options):
    array = saved.logits.reshape(*shape, 3, 4).transpose(order)
    for n, values in enumerate(array[:members] if members else [array]):
        np.save(f"file{n}.npy", values)
    np.save("y.npy", saved.labels.reshape(shape))
    page = page_of(f"file*.npy --logits --labels y.npy {options}")
    loaded = [np.load(file) for file in sorted(Path().glob("file*.npy"))]
    namespace = {"members": loaded} if members > 1 else {"logits": loaded[0]}
    exec(html.unescape(re.search(r"<pre><code>(.*?)</code>", page, re.DOTALL)[1]), namespace)
    checking = np.random.default_rng(0).permutation(shape[0]) >= shape[0] // 2
    assert namespace["accept"].shape == shape
    assert f"<b>{namespace['accept'][checking].mean():.1%}</b>of " in page


def figures(page):
    """All that follows from the numbers: the page without its header and its sources."""
    return page[page.index("<main>") : page.index("<dt>Sources")]


@pytest.mark.parametrize("labels", ["y.npy", "y.csv"])
def test_tokens_with_padding_equal_the_python_call(saved, labels):
    logits, ood = saved.logits.reshape(25, 6, 3, 4).swapaxes(1, 2), saved.ood.reshape(20, 2, 3, 4).swapaxes(1, 2)
    tags, mask = np.where(np.arange(150) % 7, saved.labels, -100).reshape(25, 6), np.arange(40).reshape(20, 2) % 4 < 3
    np.savez("tokens.npz", logits=logits, noise=ood, mask=mask)
    np.save("y.npy", tags)
    np.savetxt("y.csv", tags, fmt="%d", delimiter=",")
    options = "--sample-axis 1 --ignore-index -100 --ood tokens.npz:noise --ood-mask tokens.npz:mask"
    page = page_of(f"tokens.npz:logits --logits --labels {labels} {options}")
    expected = uqbook.report(
        logits=logits, labels=tags, sample_axis=1, ignore_index=-100, ood={"noise": ood}, ood_mask=mask
    )
    assert figures(page) == figures(html.unescape(expected._repr_html_()))
    assert "Which measure suits tokens.npz?" in page


def test_own_scores_and_ids_without_labels_equal_the_python_call(saved):
    ids, own, own_ood = [f"#{n}, b.png" for n in range(150)], RNG.normal(size=150).round(3), RNG.normal(size=40) + 3
    Path("ids.txt").write_text("\n".join(ids), encoding="utf-8")
    pd.DataFrame({"other": 1, "far": own}).to_csv("own.csv")
    np.savetxt("own-ood.txt", own_ood)
    scores = "--score far=own.csv:far --ood-score far=own-ood.txt"
    page = page_of(f"z.npy --logits --ood run.npz:noise --ids ids.txt --name Net {scores}")
    expected = uqbook.report(
        logits=saved.logits, ood={"noise": saved.ood}, ids=ids, scores={"far": own}, ood_scores={"far": own_ood}
    )
    assert figures(page) == figures(html.unescape(expected._repr_html_()))
    assert "Which measure suits Net?" in page


@pytest.mark.parametrize(
    "stored", ['{"id2label": {"1": "b", "0": "a", "2": "c", "3": "d"}, "dim": 8}', '{"b": 1, "a": 0, "c": 2, "d": 3}']
)
def test_class_names_as_a_dict(saved, stored):
    Path("names.json").write_text(stored, encoding="utf-8")
    page = page_of("z.npy --logits --labels run.npz:labels --classes names.json")
    expected = uqbook.report(logits=saved.logits, labels=saved.labels, classes=list("abcd"))
    assert figures(page) == figures(html.unescape(expected._repr_html_()))


IDS = [f"{n}.png" for n in range(150)]


def test_ids_from_a_column_are_used_and_listed(saved):
    pd.DataFrame({"label": saved.labels, "photo": IDS}).to_csv("y.csv")
    result = invoke("z.npy --logits --labels y.csv --ids y.csv:photo --out page.html")
    assert "Read y.csv:photo: ids 0.png, ..., 149.png." in result.stderr
    expected = uqbook.report(logits=saved.logits, labels=saved.labels, ids=IDS)
    assert figures(Path("page.html").read_text(encoding="utf-8")) == figures(html.unescape(expected._repr_html_()))


@pytest.mark.parametrize(
    "sources", ["named.csv --labels run.npz:labels", "z.npy --labels y.csv", "m0.csv --labels y.csv"]
)
def test_ids_in_another_order_are_refused(saved, sources):
    pd.DataFrame(saved.logits[:, 0], IDS).to_csv("named.csv")
    pd.DataFrame({"label": saved.labels, "photo": IDS}).to_csv("y.csv")
    Path("ids.txt").write_text("\n".join(IDS[::-1]), encoding="utf-8")
    message = str(invoke(f"{sources} --logits --ids ids.txt --out page.html").exception)
    assert "in another order" in message and "ids.txt" in message


def test_scores_in_another_order_than_the_predictions_are_refused():
    pd.DataFrame({"far": RNG.normal(size=150)})[::-1].to_csv("own.csv")
    result = invoke("m*.csv --logits --labels run.npz:labels --score far=own.csv:far --out page.html")
    assert "in another order" in str(result.exception)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("z.npy --logits --labels run.npz --out page.html", "several arrays"),
        ("z.npy --logits --labels run.npz:labels --out z.npy", "named like a data file"),
        ("z.npy --logits --labels run.npz:labels --out nowhere/page.html", "does not exist"),
        ("z.npy --logits --labels run.npz:labels --ood noise-0.csv --out page.html", "is one member"),
        ("z.npy --logits --out page.html", "Give labels, an OOD set, or both"),
        ("z.npy --logits --ood run.npz:noise --score z.npy --out page.html", "a name and a file"),
        ("z.npy --logits --ood run.npz:noise --score a=run.npz:labels --out page.html", "--ood-score"),
        ("z.npy --logits --labels run.npz:labels --score a=m0.csv --out page.html", "header"),
        ("z.npy --logits --labels run.npz:labels --ood-mask z.npy --out page.html", "once for each OOD set"),
    ],
)
def test_refusals(command, cause):
    result = invoke(command)
    assert isinstance(result.exception, ValueError)
    assert cause in str(result.exception)
    assert not Path("page.html").exists()


def test_risk_reaches_the_page_and_the_code_stacks_the_members(saved):
    page = page_of("m*.csv --logits --labels run.npz:labels --risk 0.4")
    assert "For at most 40% errors" in page
    names = {"members": list(saved.logits.swapaxes(0, 1))}
    for code in re.findall(r"<pre><code>(.*?)</code>", page.partition('id="decisions"')[2], re.DOTALL):
        exec(html.unescape(code), names)
    expected = uqbook.report(logits=saved.logits, labels=saved.labels, risk=0.4).decisions
    assert names["accept"].mean() == expected.accepted["risk"]
    assert names["in_set"].shape == names["calibrated"].shape == (150, 4)
