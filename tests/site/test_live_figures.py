"""Operate each live figure, in a sample chapter and wherever the book shows it, and check its numbers."""

import itertools
import json
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, special, stats

import uqbook
from uqbook.publish import contents

pytestmark = pytest.mark.site

SETTING = {
    "Task": "task",
    "Score": "metric",
    "Posterior": "posterior",
    "Network": "architecture",
    "Trained on": "dataset",
    "Against": "against",
    "Predictor": "predictor",
    "Severity": "severity",
    "Setting": "setting",
}


def wherever(kind):
    scripts = {name: script for name, script in contents.chapters().items() if script.is_file()}
    call = re.compile(rf'interactive\(\s*"{kind}"')
    names = [name for name, script in scripts.items() if call.search(script.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("file", ["sample", *names], indirect=True)


@pytest.fixture(scope="session")
def sample(make_book):
    root = make_book({"live": Path(__file__).with_name("live_chapter.txt").read_text(encoding="utf-8")})
    code = "from uqbook.cli.book import build; build()"
    subprocess.run([sys.executable, "-c", code], cwd=root, check=True)
    return root / "_build" / "html" / "notebooks" / "live.html"


@pytest.fixture
def file(request):
    if request.param == "sample":
        return request.getfixturevalue("sample")
    return request.getfixturevalue("built") / "html" / "notebooks" / f"{request.param}.html"


def live(page, kind):
    page.evaluate("window.MathJax?.startup.promise")
    figure = page.locator(f"figure[data-live={kind}].uq-running").first
    assert not figure.locator("> img").is_visible()
    return figure


def number(text):
    return float(text.replace("−", "-").replace("∞", "inf").replace("–", "nan"))


def table(figure, selector):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    rows = figure.locator(f"{selector} tbody tr").evaluate_all(cells)
    return {name: [number(cell) for cell in cells] for name, *cells in rows}


def traces(plot):
    return plot.evaluate("node => node.data")


def embedded(figure, name):
    return pd.DataFrame(**json.loads(figure.locator("script").text_content())["tables"][name])


def checked_members(figure):
    """The members that the simplex shows, after comparing all its measures with the library's."""
    members = list(table(figure, ".uq-members").values())
    expected = uqbook.decompose(probs=members)
    pairs = "nodes => nodes.map(node => [node.dataset.measure, node.textContent.slice(3)])"
    shown = figure.locator("[data-measure]").evaluate_all(pairs)
    assert {name for name, _ in shown} == set(expected)
    for name, text in shown:
        assert number(text) == pytest.approx(float(expected[name]), abs=5.01e-4), name
    identity = re.split("[=+]", figure.locator(".uq-identity").text_content().splitlines()[1])
    sides = [float(expected[name]) for name in ("EU(C3)", "EU(C2)", "EU(B3)")]
    assert [number(text) for text in identity] == pytest.approx(sides, abs=5.01e-4)
    whole, *parts = (Decimal(text.replace("∞", "inf")) for text in identity)
    assert whole == sum(parts)
    return members


def centre(locator):
    locator.evaluate("node => node.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@wherever("simplex")
def test_simplex_by_mouse_and_keyboard(visit, file):
    page = visit(file)
    figure = live(page, "simplex")
    checked_members(figure)
    figure.get_by_role("button", name="Disagree").click()
    assert checked_members(figure)[0] == [0.9, 0.05, 0.05]

    handle = figure.locator(".uq-handle").first
    for key in ["ArrowRight", "ArrowRight", "ArrowUp"]:
        handle.press(key)
    assert checked_members(figure)[0] == [0.87, 0.06, 0.07]
    assert page.url == file.as_uri()

    x, y = centre(handle)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 100, steps=3)
    page.mouse.up()
    # Past the bottom edge class 3 has probability 0, and some measures are infinite.
    assert checked_members(figure)[0][2] == 0
    assert "∞" in figure.locator(".uq-identity").text_content()
    bars = figure.locator(".uq-bars")
    assert ["infinite" in bar["text"][0] for bar in traces(bars)] == [True, False, True]
    assert bars.locator(".xtick").last.text_content() == "∞"
    figure.get_by_role("button", name="Disagree").click()
    assert "infinite" not in bars.text_content() and "∞" not in bars.text_content()


@wherever("simplex")
@pytest.mark.parametrize("view", ["desktop", "phone"])
def test_simplex_moves_the_member_under_the_pointer_among_close_ones(visit, file, view):
    page = visit(file, view)
    figure = live(page, "simplex")
    for preset in ["Agree, sure", "Agree, unsure"]:
        for member in range(3):
            figure.get_by_role("button", name=preset).click()
            before, (x, y) = checked_members(figure), centre(figure.locator(".uq-handle").nth(member))
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x + 30, y - 15)
            page.mouse.up()
            page.keyboard.press("ArrowRight")
            moved = [old != new for old, new in zip(before, checked_members(figure), strict=True)]
            assert moved == [n == member for n in range(3)]


@pytest.mark.chromium
@wherever("simplex")
def test_simplex_follows_a_finger(visit, file):
    page = visit(file, "phone")
    figure = live(page, "simplex")
    handle = figure.locator(".uq-handle").first
    before, (x, y) = checked_members(figure), centre(handle)
    screen = page.context.new_cdp_session(page)
    for kind, points in [("Start", [(x, y)]), ("Move", [(x + 20, y - 15)]), ("Move", [(x + 40, y - 30)]), ("End", [])]:
        touches = [{"x": x, "y": y} for x, y in points]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    after, box = checked_members(figure), handle.bounding_box()
    assert after[0] != before[0] and after[1:] == before[1:]
    assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx((x + 40, y - 30), abs=4)


@wherever("beta")
def test_beta_gives_exact_values_and_the_bias_of_their_estimates(visit, file):
    figure = live(visit(file), "beta")
    sliders = [figure.get_by_label(name, exact=True) for name in ("Heads seen", "Tails seen", "Samples N")]
    for a, b, n in [(2, 3, 10), (1, 1, 2), (1, 30, 2), (30, 30, 50), (7, 2, 3)]:
        for slider, value in zip(sliders, (a - 1, b - 1, n), strict=True):
            slider.fill(str(value))
        coins = np.array(traces(figure.locator(".uq-density"))[1]["x"])
        assert len(coins) == n
        exact = uqbook.dirichlet.decompose([a, b])
        drawn = uqbook.decompose(probs=np.stack([coins, 1 - coins], axis=-1))
        simulated = uqbook.decompose(probs=np.random.default_rng(0).dirichlet([a, b], size=(20_000, n)))
        shown = table(figure, ".uq-numbers")
        assert len(shown) == 5
        for name, (true, this_draw, mean, bias) in shown.items():
            assert (true, this_draw) == pytest.approx((float(exact[name]), float(drawn[name])), abs=5.1e-5)
            assert mean == pytest.approx(simulated[name].mean(), abs=4 * stats.sem(simulated[name]) + 5e-5)
            assert bias == pytest.approx(mean - true, abs=1.6e-4)
    sliders[2].press("ArrowRight")
    assert len(traces(figure.locator(".uq-density"))[1]["x"]) == 4


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 3), (1, 30)])
def test_expected_entropy_of_two_samples_equals_quadrature(visit, sample, a, b):
    def integrand(p, q):
        density = (p * q) ** (a - 1) * ((1 - p) * (1 - q)) ** (b - 1) / special.beta(a, b) ** 2
        return (special.entr((p + q) / 2) + special.entr(1 - (p + q) / 2)) * density

    shown = visit(sample).evaluate(f"Measures.beta({a}, {b}).expected(2)['AU(B)']")
    assert shown == pytest.approx(integrate.dblquad(integrand, 0, 1, 0, 1)[0], abs=1e-5)


def test_plane_runs_each_posteriors_networks_at_the_chosen_point(visit, built):
    page = visit(built / "html" / "notebooks" / "posteriors-by-hand.html")
    figure = live(page, "plane")
    network = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.ReLU(), torch.nn.Linear(16, 3))

    def logits(weights, point):
        torch.nn.utils.vector_to_parameters(torch.tensor(weights, dtype=torch.float32), network.parameters())
        return network(torch.tensor(point, dtype=torch.float32)).tolist()

    def shows(point):
        shown, groups = table(figure, ".uq-numbers"), embedded(figure, "models").groupby("posterior", sort=False)
        assert list(shown) == ["Ensemble", "Laplace", "Dropout", "HMC"]
        for (name, models), triangle in zip(groups, figure.locator(".uq-triangle").all(), strict=True):
            probs = special.softmax([logits(weights, point) for weights in models["weights"]], axis=1)
            result = uqbook.decompose(probs=probs)
            assert shown[name] == pytest.approx([float(result[m]) for m in ("AU(B)", "AU(C)", "EU(C2)")], abs=5.1e-4)
            dots = traces(triangle)[1]
            np.testing.assert_allclose(np.c_[dots["x"], dots["y"]], probs @ [[0, 0], [1, 0], [0.5, 1]], atol=1e-4)

    shows([4, 2.5])
    figure.get_by_role("button", name="Between two clouds").click()
    figure.get_by_label("First input").press("ArrowRight")
    shows([0.1, -1])
    x, y = centre(figure.locator(".uq-handle"))
    unit = figure.locator(".uq-square").bounding_box()["width"] / 10
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 4.1 * unit, y - 2 * unit, steps=2)
    page.mouse.up()
    shows([-4, 1])


@wherever("results")
def test_results_show_the_chosen_rows(visit, file):
    figure = live(visit(file, "phone"), "results")
    results = embedded(figure, "results")
    results = results.assign(**results.reindex(columns=list(SETTING.values())).astype(object).fillna(""))
    settings = list(results.groupby(list(SETTING.values())))
    for setting, rows in settings[:: max(len(settings) // 6, 1)]:
        for label, value in zip(SETTING, setting, strict=True):
            if (menu := figure.get_by_label(label, exact=True)).is_visible():
                menu.select_option(value=value)
        assert rows["measure"].is_unique
        ours, *published = traces(figure.locator(".uq-plot"))
        assert (ours["y"], ours["x"]) == (list(rows["measure"]), pytest.approx(list(rows["ours"])))
        assert bool(published) == rows["published"].notna().any()
        numbers = rows[["ours", "low", "high", "published"]].to_numpy(dtype=float)
        np.testing.assert_allclose(list(table(figure, ".uq-numbers").values()), numbers, atol=5.01e-4)


@wherever("share")
def test_share_moves_the_histograms_and_the_aurocs(visit, file):
    figure = live(visit(file), "share")
    histograms, aurocs = embedded(figure, "histograms"), embedded(figure, "auroc").set_index(["share", "measure"])
    first = histograms["measure"].iloc[0]
    figure.get_by_label("First measure").select_option(first)
    for share in sorted(set(histograms["share"])):
        bars = traces(figure.locator(".uq-histogram").first)
        assert {bar["name"] for bar in bars} == set(histograms["set"])
        now = histograms[(histograms["share"] == share) & (histograms["measure"] == first)]
        for bar in bars:
            assert bar["y"] == pytest.approx(list(now.loc[now["set"] == bar["name"], "density"]))
        shown = table(figure, ".uq-numbers")
        assert first in shown
        for measure, (value,) in shown.items():
            assert value == pytest.approx(aurocs.loc[(share, measure), "auroc"], abs=5.01e-4)
        figure.get_by_label("Ambiguous share", exact=True).press("ArrowRight")


@wherever("passage")
def test_a_passage_is_shaded_by_the_chosen_measure_and_stays_text(visit, file):
    page = visit(file, "phone")
    figure, address = live(page, "passage"), page.url
    tokens, darkest = embedded(figure, "tokens"), embedded(figure, "scales").set_index("measure")["darkest"]
    spans = figure.locator(".uq-passage > span")
    for (text, rows), measure in itertools.product(tokens.groupby("text"), ["EU(C2)", "TU(A1)"]):
        figure.get_by_label("Text", exact=True).select_option(value=text)
        figure.get_by_label("Measure", exact=True).select_option(value=measure)
        assert spans.all_text_contents() == list(rows["token"]) and not spans.locator("*").count()
        styles = spans.evaluate_all("nodes => nodes.map(node => getComputedStyle(node).backgroundColor)")
        opacities = [float(style.strip(")").split(",")[3]) for style in styles]
        assert opacities == pytest.approx(list(0.55 * (rows[measure] / darkest[measure]).clip(0, 1)), abs=0.005)
        lines = spans.evaluate_all("nodes => nodes.map(node => getComputedStyle(node).textDecorationLine)")
        assert [line == "underline" for line in lines] == list(rows["outcome"] == "fixable")
    spans.nth(2).hover()
    figure.locator(".uq-passage").press("ArrowRight")
    shown = re.fullmatch(r"“(.*)”: (\S+) nats, .*", figure.locator(".uq-identity").text_content())
    assert shown[1] == rows["token"].iloc[3].strip() and page.url == address
    assert number(shown[2]) == pytest.approx(rows[measure].iloc[3], abs=5.01e-4)


@pytest.mark.chromium
def test_static_figures_stand_in_without_javascript(visit, sample):
    page = visit(sample, java_script_enabled=False)
    assert page.locator("figure[data-live] > img:visible").count() == 5
