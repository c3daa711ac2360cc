"""The pipeline, on a book of two tiny chapters."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from uqbook.publish import fingerprint
from uqbook.publish.build import build, execute_changed
from uqbook.publish.contents import chapters
from uqbook.publish.students import copy_chapters

FIRST = """\
# %% [markdown]
# (first)=
# # First
#
# Twice the seed is {glue:text}`twice:.1f`, and $x^2$ is in {ref}`second-part`.

# %% tags=["parameters"]
seed = 21

# %%
from myst_nb import glue

glue("twice", 2 * seed, display=False)
"""
SECOND = """\
# %% [markdown]
# # Second
#
# (second-part)=
# ## A part
"""
FRONT = "# Front page\n\nThe first chapter found {glue:text}`first::twice`.\n"


@pytest.fixture
def book(make_book, monkeypatch):
    root = make_book({"first": FIRST, "second": SECOND}, FRONT)
    monkeypatch.chdir(root)
    # The chapters do not use the library, so a stand-in will do, and can be edited.
    (root / "src").mkdir()
    monkeypatch.setattr(fingerprint, "PACKAGE", root / "src")
    return root


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def text(page):
    return re.sub("<[^>]+>", "", Path("_build/html", page).read_text(encoding="utf-8"))


def rerun(names=(), **parameters):
    """The chapters that a build executes."""
    lines = []
    build(names, Path("_build"), parameters, jobs=1, say=lines.append)
    return re.findall(r"\] (\S+): \d+ s", "\n".join(lines))


def test_a_book_is_built_once_and_then_only_where_it_changed(book, tmp_path):
    assert rerun() == ["first", "second"]
    assert "Twice the seed is 42.0" in text("notebooks/first.html")
    assert "The first chapter found 42." in text("book/index.html")
    for page in Path("_build/html").rglob("*.html"):
        assert not re.search(r"<(script|link|img)\b[^>]*https?://", page.read_text(encoding="utf-8"))

    copy_chapters(tmp_path)
    for notebook in (tmp_path / "first.ipynb", "_build/html/notebooks/first.ipynb"):
        assert "Twice the seed is 42.0" in nbformat.read(notebook, 4).cells[1].source

    append(book / "notebooks/second.py", "# More words.\n")
    assert rerun() == ["second"]
    assert "More words." in text("notebooks/second.html")

    # The page that links to the label is unchanged, and must be checked all the same. Nor may a retry forget.
    script = book / "notebooks/second.py"
    script.write_text(script.read_text(encoding="utf-8").replace("second-part", "second-piece"), encoding="utf-8")
    for _ in range(2):
        with pytest.raises(ValueError, match=r"first\.ipynb.*undefined label: 'second-part'"):
            rerun()


def test_a_named_chapter_may_link_to_pages_left_out_but_not_to_nothing(book):
    assert rerun(["first"], seed=1) == ["first"]
    assert "Twice the seed is 2.0" in text("notebooks/first.html")
    assert not Path("_build/html/notebooks/second.html").exists()

    append(book / "notebooks/first.py", "\n# %% [markdown]\n# {ref}`second-typo`\n")
    with pytest.raises(ValueError, match=r"first\.ipynb.*second-typo"):
        rerun(["first"])


@pytest.mark.parametrize(
    "changed",
    [
        *("notebooks/first.py", "src/measures/rules.py", "book/results/cpu/first.csv", "notebooks/helper.py"),
        *("notebooks/data/coins.csv", "helper.py", "profiles/own.toml", "elsewhere/named.csv"),
    ],
)
def test_the_fingerprint_follows_the_chapter_the_library_the_results_and_the_files_that_it_may_read(book, changed):
    def key(**parameters):
        return fingerprint.fingerprint(chapters()["first"], parameters, fingerprint.surroundings())

    append(book / "notebooks/first.py", '# "elsewhere/named.csv"\n')
    append(book / "elsewhere/named.csv", "1")
    before = key()
    append(book / "notebooks/second.py", "# Another chapter is no concern of this one.\n")
    append(book / "src/__pycache__/rules.pyc", "compiled")
    assert key() == before != key(seed=1)
    append(book / changed, "\n")
    assert key() != before


def test_a_failure_names_its_chapter_and_the_others_are_kept(book):
    append(book / "notebooks/first.py", '\n# %%\nassert seed == 0, "wrong step"\n')
    for kept in (False, True):
        lines = []
        with pytest.raises(ValueError, match="^first failed in code cell 3 with AssertionError: wrong step$"):
            execute_changed(chapters(), book / "_build", {}, jobs=1, say=lines.append)
        assert ("[1/2] second: unchanged" in lines) == kept


@pytest.mark.parametrize(
    ("names", "parameters", "message"),
    [
        (["first"], {"sed": 1}, "first does not declare the parameter sed; it has seed"),
        ([], {"seed": 1}, "second does not declare the parameter seed; it has none"),
        (["frist"], {}, "no chapter 'frist'. Did you mean first?"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(book, names, parameters, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        rerun(names, **parameters)
    assert not Path("_build").exists()


def test_jupyter_book_alone_executes_the_scripts(book):
    command = "from jupyter_book.cli.main import main; main(['build', '.', '--warningiserror', '--quiet'])"
    subprocess.run([sys.executable, "-c", command], check=True)
    assert "The first chapter found 42." in text("book/index.html")
    assert "Twice the seed is 42.0" in nbformat.read("_build/html/notebooks/first.ipynb", 4).cells[1].source
