"""Where the book's sources are: in a checkout, or in the copy that a wheel carries."""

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
