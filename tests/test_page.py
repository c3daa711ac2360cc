import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from bs4 import BeautifulSoup

from uqbook import frames, plots
from uqbook.page import GLUE_PREFIX, LIVE_FIGURES, Page

MARKUP = '</script><b>"odd" & name</b>'


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr("uqbook.page.display", lambda bundle, **options: outputs.append(bundle))
    with plt.rc_context():
        yield outputs
    plt.close("all")


def html(shown):
    return BeautifulSoup(shown[-1]["text/html"], "html.parser")


def test_a_figure_has_its_caption_alt_text_and_provenance(shown):
    fig, _ = plots.subplots()
    Page("coins", seed=3, data=None).figure(fig, caption=MARKUP, alt=MARKUP)
    assert html(shown).img["alt"] == MARKUP
    assert html(shown).figcaption.text.startswith(f"{MARKUP}Computed by notebooks/coins.py, seed 3, ")
    assert "data" not in html(shown).small.text
    assert not plt.fignum_exists(fig.number)


def test_a_table_rounds_numbers_and_keeps_text_as_text(shown):
    frame = pd.DataFrame({"nats": [0.126, np.nan], "count": [1, 2], MARKUP: [MARKUP, "b"]})
    page = Page("coins")
    for table, first in [(frame, ["nats", "count"]), (frame.set_index("count"), ["count", "nats"])]:
        page.table(table, caption="", digits=2)
        head, *rows = [[cell.text for cell in row.children] for row in html(shown).select("tr")]
        assert head == [*first, MARKUP]
        assert [dict(zip(head, row, strict=True)) for row in rows] == [
            {"nats": "0.13", "count": "1", MARKUP: MARKUP},
            {"nats": "–", "count": "2", MARKUP: "b"},
        ]


def test_a_tiny_negative_number_is_rounded_to_a_plain_zero(shown):
    Page("x").table(pd.DataFrame({"lead": [-0.0003]}), caption="c")
    assert html(shown).td.text == "0.000"


def test_glued_values_are_plain_literals(shown):
    Page("coins").glue(a=np.float64(0.5), b=torch.tensor(2), c=np.str_("EU(C2)"))
    assert [output[f"{GLUE_PREFIX}text/plain"] for output in shown] == ["0.5", "2", "'EU(C2)'"]
    with pytest.raises(ValueError, match="single numbers"):
        Page("coins").glue(a=np.zeros(2))


def test_a_live_figure_carries_its_table(shown, monkeypatch):
    row = ["ood", "ensemble", "lenet", "mnist", MARKUP, None, "EU(C2)", 0.9, 0.8, 0.95, None]
    frame = pd.DataFrame([row], columns=LIVE_FIGURES["results"]["results"]).astype({"published": float})
    Page("coins").interactive("results", plots.subplots()[0], caption="", alt="", data=frame)
    in_a_notebook = BeautifulSoup(html(shown).iframe["srcdoc"], "html.parser")
    assert json.loads(in_a_notebook.script.text)["tables"]["results"]["data"] == [row]
    monkeypatch.setenv(frames.FOR_THE_SITE, "1")
    Page("coins").interactive("results", plots.subplots()[0], caption="", alt="", data=frame)
    assert html(shown).script == in_a_notebook.script and not html(shown).iframe
    with pytest.raises(ValueError, match="needs a table 'results'"):
        Page("coins").interactive("results", plots.subplots()[0], caption="", alt="", data=frame.drop(columns="ours"))
