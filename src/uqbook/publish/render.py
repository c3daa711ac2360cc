"""Render executed chapters and prose with Jupyter Book, from a staged copy of the sources."""

import contextlib
import io
import os
import re
from pathlib import Path

import yaml

from uqbook.publish import contents
from uqbook.sources import book_root

PARTIAL_FRONT_PAGE = """\
# Selected pages

This build holds only the pages below. Run `uqbook build` without names for the whole book.

```{tableofcontents}
```
"""


def render(pages: dict[str, Path], out: Path) -> Path:
    """Write `out/html` from the pages, whose chapters are in `out/executed`. Any warning is an error."""
    # Imported late: the processes that execute chapters do not need Sphinx.
    from jupyter_book.sphinx import build_sphinx

    stage, doctrees, site = out / ".uqbook" / "source", out / ".uqbook" / "doctrees", out / "html"
    _synchronise(_sources(pages, out / "executed"), stage, site)
    # Sphinx warns only of the pages that it reads again, so its memory is trusted only after a clean finish.
    clean = doctrees / "clean"
    trusted = clean.exists()
    clean.unlink(missing_ok=True)
    settings = {
        "external_toc_path": (stage / "_toc.yml").as_posix(),
        "latex_individualpages": False,
        "nb_execution_mode": "off",
        "uqbook_left_out": [name for name in contents.pages() if name not in pages],
    }
    with contextlib.redirect_stderr(io.StringIO()) as log:
        status = build_sphinx(
            stage,
            site,
            path_config=stage / "_config.yml",
            noconfig=True,
            confoverrides=settings,
            doctreedir=doctrees,
            freshenv=not trusted,
            force_all=True,  # An unchanged page may link to a label that has just gone.
            quiet=True,
            warningiserror=True,
            keep_going=True,
        )
    if status:
        report = re.sub(r"\x1b\[[\d;]*m", "", log.getvalue()).replace(f"{stage}{os.sep}", "")
        raise ValueError(f"The site did not render cleanly:\n{report.strip()}")
    clean.touch()
    return site / "index.html"


def _sources(pages: dict[str, Path], executed: Path) -> dict[Path, bytes]:
    """The files that Jupyter Book should see, by their place in the book."""
    root = book_root()
    # Citations need the page that holds the bibliography.
    shown = {name: source for name, source in contents.pages().items() if name in pages or name == "references"}
    assets = [path for path in (root / "book").rglob("*") if path.is_file() and path.suffix != ".md"]
    files = {path.relative_to(root): path.read_bytes() for path in [root / "_config.yml", *assets]}
    for name, source in shown.items():
        if source.suffix == ".py":
            files[source.relative_to(root).with_suffix(".ipynb")] = (executed / f"{name}.ipynb").read_bytes()
        else:
            files[source.relative_to(root)] = source.read_bytes()

    toc = contents.table_of_contents()
    for part in toc["parts"]:
        part["chapters"] = [entry for entry in part["chapters"] if Path(entry["file"]).name in shown]
    toc["parts"] = [part for part in toc["parts"] if part["chapters"]]
    files[Path("_toc.yml")] = yaml.safe_dump(toc).encode("utf-8")
    if Path(toc["root"]).name not in shown:
        files[Path(f"{toc['root']}.md")] = PARTIAL_FRONT_PAGE.encode("utf-8")
    return files


def _synchronise(files: dict[Path, bytes], stage: Path, site: Path) -> None:
    """Touch only what changed, since Sphinx goes by modification times, and retire the pages that are gone."""
    for path in [path for path in stage.rglob("*") if path.is_file()]:
        if (place := path.relative_to(stage)) not in files:
            path.unlink()
            for rendered in (place.with_suffix(".html"), place, place.with_name(f"{place.stem}-solutions.ipynb")):
                (site / rendered).unlink(missing_ok=True)
    for place, content in files.items():
        path = stage / place
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
