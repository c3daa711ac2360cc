"""The report in a browser: on a desktop, on a phone, in the dark and on paper. The built book is not needed."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import uqbook

pytestmark = pytest.mark.site

NAMES = ["great white shark, white shark, man-eater, man-eating shark, Carcharodon carcharias", "x" * 90, "cat"]
PAPER = {"width": 688, "height": 1000}  # A4 within its margins, in pixels


@pytest.fixture(scope="module")
def report():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=400)
    return uqbook.report(
        logits=2 * np.eye(3)[labels, None] + rng.normal(size=(400, 1, 3)) + rng.normal(size=(400, 4, 3)),
        labels=labels,
        ood={"o" * 70: 2 * rng.normal(size=(100, 4, 3))},
        scores={"a_distance_in_the_space_of_features": rng.normal(size=400)},
        ood_scores={"a_distance_in_the_space_of_features": 6 + rng.normal(size=100)},
        classes=NAMES,
        ids=[f"images/validation/{n:040}.png" for n in range(400)],
        name="distilbert/distilbert_base_uncased_finetuned_sst_2_english",
    )


@pytest.fixture(scope="module")
def file(report, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    report.save(path)
    return path


def unfold(page):
    for summary in page.locator("summary").all():
        summary.click()
    return page


def brightness(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L")) / 255


@pytest.mark.parametrize("view", ["desktop", "phone", pytest.param("paper", marks=pytest.mark.chromium)])
def test_nothing_is_cut_off_and_every_interval_shows(visit, file, report, view):
    if view == "paper":
        page = visit(file)
        page.set_viewport_size(PAPER)
        page.emulate_media(media="print")
    else:
        page = unfold(visit(file, view))
    overflowing = """[...document.querySelectorAll('html, h1, h3, .card, .split, .split > *, table, td:not(.plot), th')]
        .filter(e => e.scrollWidth > e.clientWidth + 1 && e.clientWidth).map(e => e.outerHTML.slice(0, 80))"""
    assert page.evaluate(overflowing) == []
    shown = [list(map(float, text.split("–"))) for text in page.locator(".interval:visible").all_inner_texts()]
    np.testing.assert_allclose(shown, report.rankings[["low", "high"]], atol=5e-4)
    assert page.locator(".gap:visible").count() == len(report.rankings) - 5


@pytest.mark.chromium
def test_the_single_model_unfolds_without_a_script(visit, file):
    page = visit(file, java_script_enabled=False)
    assert page.locator(".standings:visible").count() == 3
    assert unfold(page).locator(".standings:visible").count() == 5


@pytest.mark.chromium
@pytest.mark.parametrize(
    ("scheme", "media", "dark"), [("light", "screen", 0), ("dark", "screen", 1), ("dark", "print", 0)]
)
def test_text_and_figures_stand_out_from_their_ground(visit, file, scheme, media, dark):
    page = visit(file)
    page.emulate_media(color_scheme=scheme, media=media)
    for part in ("h1", ".cautions li", ".note", "pre", ".leading", "img", ".key", "dd"):
        pixels = brightness(page.locator(part).first)
        pixels = pixels[-len(pixels) // 12 :] if part == "img" else pixels  # the axis label, without the pale grid
        ground = np.median(pixels)
        assert abs(ground - (1 - dark)) < 0.2, part
        assert np.abs(pixels - ground).max() > 0.5, part


@pytest.mark.chromium
@pytest.mark.parametrize("size", ["A4", "Letter"])
def test_on_paper_every_table_is_whole_and_under_its_heading(visit, file, size):
    sheets = [
        " ".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(visit(file).pdf(format=size))).pages
    ]
    assert sum(sheet.count("Gap to leader") for sheet in sheets) == 5
    for sheet in sheets:
        tables = sheet.count("Gap to leader")
        assert len(re.findall(r"Predicting with the|o{70} 100 inputs", sheet)) == tables
        assert len(re.findall(r"\d–\d", sheet)) == 19 * tables
        assert len(re.findall(r"The most con\w+ errors|Highest [AE]U", sheet)) == sheet.count("Votes of the samples")
        assert not re.search(r"(\?|worth a look|read this page)$", sheet)
