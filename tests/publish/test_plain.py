import pytest

from uqbook.publish.citations import Bibliography
from uqbook.publish.plain import Plain, titles

BIBTEX = r"""
@article{one, author = {M{\"u}ller, Anna}, title = {On {Bayes}}, journal = {J}, year = {2001}}
@book{three, author = {Ames, A. and Bell, B. and Cole, C.}, title = {Three}, year = {2003}}
"""
LINKS = {
    "other": ("Another chapter", "other.ipynb"),
    "errata": ("Errata", None),
    "here-1": ("Exercise 2.1", None),
    "here-sum": ("(2.1)", None),
}


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "references.bib").write_text(BIBTEX, encoding="utf-8")
    values = {"here": {"gap": "0.12345", "best": "'EU(C2)'"}, "other": {"n": "10000"}}
    return Plain("here", LINKS, values.get, Bibliography(tmp_path / "references.bib"))


@pytest.mark.parametrize(
    ("myst", "markdown"),
    [
        ("(here)=\n# Title", "# Title"),
        ("{ref}`other`, {ref}`this\none <other>`", "[Another chapter](other.ipynb), [this\none](other.ipynb)"),
        ("{ref}`errata`, [slips](../book/errata.md), {doc}`../book/errata`", "*Errata*, slips, *Errata*"),
        ("{cite:t}`one` {cite:p}`one, three`", "Müller (2001) (Müller, 2001; Ames et al., 2003)"),
        ("{glue:text}`gap:.2f` {glue:text}`best` {glue:text}`other::n:,d`", "0.12 EU(C2) 10,000"),
        ("{glue:text}`unknown:.2f`", "`⟨unknown⟩`"),
        ("{func}`~uqbook.decompose` and ``{ref}`x` ``", "`decompose` and ``{ref}`x` ``"),
        ("$$\na + b\n$$ (here-sum)\nSee {eq}`here-sum`.", "$$\na + b\n\\tag{2.1}\n$$\nSee (2.1)."),
        ("```{exercise} Add\n:label: here-1\nFind $x$.\n```", "### Exercise 2.1: Add\n\nFind $x$."),
        ("```{solution-start} here-1\n:class: dropdown\n```\nWords.", "**Solution**\n\nWords."),
        ("```{solution-end}\n```", ""),
        ("::::{prf:lemma} Small\n:::{note}\nInner.\n:::\n::::", "**Lemma (Small)**\n\n**Note**\n\nInner."),
        ("```python\nx = '{ref}`other`'\n```", "```python\nx = '{ref}`other`'\n```"),
        ("```{list-table}\n:header-rows: 1\n* - a\n  - b\n* - 1\n  - 2\n```", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
    ],
)
def test_myst_becomes_ordinary_markdown(plain, myst, markdown):
    assert plain.convert(myst) == markdown


def test_cited_works_are_listed(plain):
    plain.convert("{cite:p}`one`")
    assert plain.bibliography.listing(plain.cited) == "- Müller (2001). *On Bayes*. J."


def test_labels_are_numbered_within_their_chapter():
    text = "(a)=\n# Top\n```{exercise}\n:label: a-1\n```\n```{exercise} T\n:label: a-2\n$$ x $$ (a-x)\n```"
    assert titles(text, "4") == {"a": "Top", "a-1": "Exercise 4.1", "a-2": "Exercise 4.2", "a-x": "(4.1)"}
