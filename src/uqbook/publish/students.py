"""The chapters as notebooks for a class: ordinary Markdown, no outputs, and solutions only on request."""

import copy
import functools
from collections.abc import Callable, Mapping
from pathlib import Path

import nbformat
from myst_nb.ext.glue import GLUE_PREFIX

from uqbook.publish import contents, software
from uqbook.publish.citations import Bibliography
from uqbook.publish.execute import read
from uqbook.publish.fingerprint import fingerprint, is_current, surroundings
from uqbook.publish.plain import Plain, titles
from uqbook.sources import book_root

UNFILLED = "*A name in angle brackets, like `⟨this⟩`, stands for a number that a cell nearby prints when you run it.*"


class Course:
    """Makes the notebooks. `glued(chapter)` gives the values that a run of that chapter offered to its prose."""

    def __init__(self, glued: Callable[[str], Mapping[str, str]]) -> None:
        self.glued = glued
        self.bibliography = Bibliography(book_root() / "book" / "references.bib")
        self.notebooks = {name: read(script) for name, script in contents.chapters().items() if script.is_file()}
        parts = [part for part in contents.table_of_contents()["parts"] if part.get("numbered")]
        numbered = [Path(entry["file"]).name for part in parts for entry in part["chapters"]]
        self.labels: dict[str, tuple[str, str]] = {}
        for name, source in contents.pages().items():
            if name in self.notebooks:
                text = "\n\n".join(cell.source for cell in self.notebooks[name].cells if cell.cell_type == "markdown")
            else:
                text = source.read_text(encoding="utf-8") if source.is_file() else ""
            number = str(numbered.index(name) + 1) if name in numbered else ""
            self.labels |= {label: (title, name) for label, title in titles(text, number).items()}

    def notebook(self, name: str, *, solutions: bool = False) -> nbformat.NotebookNode:
        links = {
            label: (title, f"{page}.ipynb" if page in self.notebooks and page != name else None)
            for label, (title, page) in self.labels.items()
        }
        plain = Plain(name, links, self.glued, self.bibliography)
        notebook = copy.deepcopy(self.notebooks[name])
        cells = []
        for cell in notebook.cells:
            tags = set(cell.metadata.get("tags", []))
            if "solution" in tags and not solutions:
                continue
            cell.metadata = {"tags": cell.metadata.tags} if tags else {}
            if cell.cell_type == "markdown":
                cell.source = plain.convert(cell.source)
            elif tags & {"hide-input", "hide-cell", "remove-input", "remove-cell"} and "parameters" not in tags:
                cell.metadata["jupyter"] = {"source_hidden": True}
            if cell.source.strip():
                cells.append(cell)
        if plain.unfilled:
            cells.insert(1, nbformat.v4.new_markdown_cell(UNFILLED))
        cells.insert(0, software.first_cell())
        if plain.cited:
            cells.append(nbformat.v4.new_markdown_cell(f"## References\n\n{self.bibliography.listing(plain.cited)}"))
        for position, cell in enumerate(cells):
            cell.id = f"cell-{position}"
        notebook.cells = cells
        return notebook


def copy_chapters(folder: Path, *, solutions: bool = False) -> tuple[list[Path], list[Path]]:
    """Write every chapter that `folder` lacks. Returns the files written, and those that were there already."""
    course = Course(_values_of_the_last_build())
    texts = {name: nbformat.writes(course.notebook(name, solutions=solutions)) for name in course.notebooks}
    folder.mkdir(parents=True, exist_ok=True)
    written, kept = [], []
    for name, text in texts.items():
        path = folder / f"{name}.ipynb"
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text + "\n")
            written.append(path)
        except FileExistsError:
            kept.append(path)
    return written, kept


def _values_of_the_last_build() -> Callable[[str], dict[str, str]]:
    """The glued values in `_build`, for chapters whose run there is current and had the default parameters."""
    shared, scripts = surroundings(), contents.chapters()

    @functools.cache
    def values(name: str) -> dict[str, str]:
        executed = Path("_build", "executed", f"{name}.ipynb")
        if not (executed.is_file() and is_current(executed, fingerprint(scripts[name], {}, shared))):
            return {}
        outputs = [output for cell in nbformat.read(executed, 4).cells for output in cell.get("outputs", [])]
        return {
            output.metadata.scrapbook.name: output.data[f"{GLUE_PREFIX}text/plain"]
            for output in outputs
            if f"{GLUE_PREFIX}text/plain" in output.get("data", {})
        }

    return values
