"""Where the book's sources are: in a checkout, or in the copy that a wheel carries."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def book_root() -> Path:
    """The folder with `_config.yml`, `_toc.yml`, `notebooks/` and `book/`."""
    packaged = PACKAGE / "_book"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]
