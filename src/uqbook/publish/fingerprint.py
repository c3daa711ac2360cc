"""What a chapter's output depends on, as one hash: if it is unchanged, the chapter need not run again."""

import hashlib
import os
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from uqbook.sources import PACKAGE, book_root


def surroundings() -> str:
    """A hash of what all chapters share: the library, the recorded results and the installed packages."""
    versions = sorted(f"{package.name} {package.version}" for package in metadata.distributions())
    results = [_contents(folder / "book" / "results") for folder in (book_root(), Path.cwd())]
    return _digest(_contents(PACKAGE), results, versions, os.environ.get("UQBOOK_DATA"))


def fingerprint(script: Path, parameters: Mapping[str, object], shared: str) -> str:
    return _digest(script.read_bytes(), sorted(parameters.items()), shared)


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
