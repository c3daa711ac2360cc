"""The book's pages, as `_toc.yml` lists them."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from uqbook.sources import book_root


def table_of_contents() -> dict[str, Any]:
    return yaml.safe_load((book_root() / "_toc.yml").read_text(encoding="utf-8"))


def pages() -> dict[str, Path]:
    """Every page's name and source file, in reading order: a script for a chapter, Markdown for prose."""
    root, toc = book_root(), table_of_contents()
    files = [toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])]
    return {Path(file).name: root / (file + (".py" if file.startswith("notebooks/") else ".md")) for file in files}


def chapters() -> dict[str, Path]:
    """The pages that are executed."""
    return {name: source for name, source in pages().items() if source.suffix == ".py"}


def select(names: Iterable[str], among: dict[str, Path]) -> dict[str, Path]:
    """The named pages in reading order, or all if none is named. A path such as `notebooks/x.py` will do."""
    wanted = [Path(name).stem for name in names]
    for name in wanted:
        if name not in among:
            close = difflib.get_close_matches(name, among, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(among)}."
            raise ValueError(f"There is no chapter {name!r}. {advice}")
    chosen = {name: source for name, source in among.items() if name in wanted or not wanted}
    if missing := [name for name, source in chosen.items() if not source.is_file()]:
        raise ValueError(f"_toc.yml lists pages that have no file: {', '.join(missing)}.")
    return chosen
