"""How a reader of the site gets the software: the files beside the site, and the repository if one is named."""

import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import nbformat

from uqbook.sources import book_root

NOTEBOOK_BRANCH = "notebooks"  # The workflow "Publish" fills it, since Colab opens only what GitHub holds.


def files() -> dict[str, str]:
    """The names of the wheel and of the source archive, by what a link calls them."""
    stem = f"uqbook-{metadata.version('uqbook')}"
    return {"the package": f"{stem}-py3-none-any.whl", "the source": f"{stem}.tar.gz"}


def pack(site: Path) -> None:
    """Write both files into the site. An installed copy has no source to pack."""
    if (book_root() / "pyproject.toml").is_file():
        command = [sys.executable, "-m", "hatchling", "build", "--directory", str(site)]
        done = subprocess.run(command, cwd=book_root(), capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise ValueError(f"The package for the site could not be made:\n{done.stderr.strip()}")


def repository() -> str | None:
    address = os.environ.get("UQBOOK_REPOSITORY", "").removesuffix("/").removesuffix(".git")
    if address and not re.fullmatch(r"https://[\w.:-]+(/[\w.-]+)+", address):
        raise ValueError(f"UQBOOK_REPOSITORY must be an address like https://github.com/OWNER/NAME, not {address!r}.")
    return address or None


def colab(chapter: str) -> str | None:
    host, _, path = (repository() or "").removeprefix("https://").partition("/")
    if host != "github.com":
        return None
    return f"https://colab.research.google.com/github/{path}/blob/{NOTEBOOK_BRANCH}/{chapter}.ipynb"


def first_cell() -> nbformat.NotebookNode:
    """What a downloaded notebook needs."""
    wheel = files()["the package"]
    text = (
        f"**To run this notebook** you need Python 3.11 or newer, and uqbook. Download `{wheel}` by the link "
        "\"the package\" under any chapter's title on the book's site. Then, in a terminal in that folder:\n\n"
        f'```bash\npip install "{wheel}[class]"\njupyter lab\n```'
    )
    if address := repository():
        text += f'\n\nIn Colab, run this in a new cell instead: `%pip install "uqbook[book] @ git+{address}"`'
    return nbformat.v4.new_markdown_cell(text)
