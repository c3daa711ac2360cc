"""What a chapter's output depends on, as one hash: if it is unchanged, the chapter need not run again."""

import hashlib
import os
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from uqbook.publish import contents
from uqbook.sources import PACKAGE, book_root


def surroundings() -> str:
    """A hash of what all chapters share: the library, the results, the files beside them and the installed packages."""
    versions = sorted(f"{package.name} {package.version}" for package in metadata.distributions())
    results = [_contents(folder / "book" / "results") for folder in (book_root(), Path.cwd())]
    chapters = {script.name for script in contents.chapters().values()}
    # Notebooks there are copies that an editor pairs with the chapters.
    beside = [
        (name, digest)
        for name, digest in _contents(book_root() / "notebooks")
        if name not in chapters and not name.endswith(".ipynb")
    ]
    importable = [path.read_bytes() for path in sorted(Path.cwd().glob("*.py"))]
    beside += [*_contents(Path("profiles")), ("*.py", _digest(importable))]
    return _digest(_contents(PACKAGE), results, beside, versions, os.environ.get("UQBOOK_DATA"))


def fingerprint(script: Path, parameters: Mapping[str, object], shared: str) -> str:
    """It includes the data files whose paths the chapter spells out."""
    text = script.read_bytes()
    quoted = re.findall(r"""["']([\w./ -]{1,200}\.\w+)["']""", text.decode("utf-8", "replace"))
    named = [hashlib.sha256(path.read_bytes()).hexdigest() for path in map(Path, quoted) if path.is_file()]
    return _digest(text, named, sorted(parameters.items()), shared)


def is_current(notebook: Path, key: str) -> bool:
    """Whether the executed notebook, with its stamp beside it, came from a clean run with this fingerprint."""
    stamp = notebook.with_suffix(".key")
    return notebook.is_file() and stamp.is_file() and stamp.read_text(encoding="utf-8") == key


def _contents(folder: Path) -> list[tuple[str, str]]:
    files = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [
        (file.as_posix(), hashlib.sha256((folder / file).read_bytes()).hexdigest())
        for file in files
        if not {"__pycache__", "_book"} & set(file.parts)
    ]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()
