"""From a claim to its evidence and back, as a reader clicks."""

import functools
import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from uqbook.evidence.claims import all_claims

pytestmark = pytest.mark.site


@pytest.fixture
def chapters(built):
    return built / "html" / "notebooks"


def test_a_claim_in_a_chapter_opens_its_card_and_the_card_leads_back_to_the_figure(chapters, visit):
    page = visit(chapters / "which-paper.html", "phone")
    page.locator(".uq-table").get_by_role("link", name="K14").click()
    card = page.locator("#claim-K14[open]")
    card.wait_for()
    page.wait_for_function("() => Math.abs(document.getElementById('claim-K14').getBoundingClientRect().top) < 300")
    card.get_by_role("link", name="See the evidence").click()
    page.wait_for_url("**/which-paper.html#*")
    figure = page.locator(".uq-figure:has(> :target)")
    expect(figure.locator("img")).to_be_in_viewport()
    assert figure.get_by_role("link", name="K14").count() == 1


def test_the_filter_shows_one_verdict_and_an_address_brings_a_hidden_card_back(chapters, visit):
    page = visit(chapters / "claims.html")
    for button in page.locator(".uq-filter button").all():
        verdict, count = re.fullmatch(r"(.+) \((\d+)\)", button.text_content()).groups()
        button.click()
        shown = page.locator(".uq-claim:visible .uq-verdict").all_text_contents()
        assert len(shown) == int(count) > 0
        assert len(shown) == len(all_claims()) if verdict == "all" else set(shown) == {verdict}
    assert not page.locator("#claim-S09").is_visible()
    page.evaluate("location.hash = '#claim-S09'")
    page.locator("#claim-S09[open]").wait_for()


def test_a_claim_that_the_prose_names_opens_its_card(chapters, visit):
    page = visit(chapters / "claims.html")
    page.locator("section > p").get_by_role("link", name="S09").click()
    page.locator("#claim-S09[open]").wait_for()
    page.locator(".uq-filter button[value=proved]").click()
    page.locator("section > p").get_by_role("link", name="S09").click()
    page.locator("#claim-S09[open]").wait_for()


def test_every_card_leads_to_a_figure_or_a_table_that_names_it_or_else_to_a_paragraph(chapters):
    @functools.cache
    def read(file):
        return BeautifulSoup((chapters / file).read_text(encoding="utf-8"), "html.parser")

    cards = read("claims.html").select(".uq-claim")
    assert len(cards) == len(all_claims())
    for card in cards:
        file, anchor = card.a["href"].split("#")
        target = read(file).find(id=anchor)
        if target.parent.name == "figure":
            assert card["id"].removeprefix("claim-") in target.parent.figcaption.text
        else:
            assert target.name == "p" or card["data-verdict"] == "proved", anchor


def test_the_browser_offers_each_severity_and_names_its_tasks_in_words(chapters, visit):
    figure = visit(chapters / "claims.html").locator(".uq-running")
    tasks = figure.get_by_label("Task", exact=True)
    assert all(name[0].isupper() for name in tasks.locator("option").all_text_contents())
    tasks.select_option("Distribution shift")
    figure.get_by_label("Score", exact=True).select_option("AUROC")
    numbers = set()
    for severity in "12345":
        figure.get_by_label("Severity").select_option(severity)
        numbers.add(figure.locator(".uq-numbers").text_content())
    assert len(numbers) == 5 and "Severity: 5" in figure.locator(".uq-identity").text_content()
