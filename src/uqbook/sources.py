"""Where the book's sources are: in a checkout, or in the copy that a wheel carries."""

import shutil
import subprocess
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def book_root() -> Path:
    """The folder with `_config.yml`, `_toc.yml`, `notebooks/` and `book/`.

    That is the current folder if it holds this book, so that edits count however the package was installed.
    """
    config = Path.cwd() / "_config.yml"
    if config.is_file() and b"uqbook.publish" in config.read_bytes():
        return config.parent
    packaged = PACKAGE / "_book"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def revision() -> str:
    """The commit of a checkout, or else the installed version."""
    if (book_root() / ".git").exists() and shutil.which("git") and (commit := _git("describe", "--always")):
        # A run that records its first table has not changed the code that makes its second.
        changes = _git("status", "--porcelain", "--untracked-files=no", "--", ":!book/results")
        return f"commit {commit}" + (" with changes" if changes else "")
    return f"uqbook {metadata.version('uqbook')}"


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=book_root(), capture_output=True, encoding="utf-8", check=False).stdout.strip()
