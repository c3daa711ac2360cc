"""Output that appears whole or not at all."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Fail before the work is done, and never overwrite an input."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name the file to write.")
    if not path.parent.is_dir():
        raise ValueError(f"{path} cannot be written: the folder {path.parent} does not exist.")
    if path.exists() and any(path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is one of the input files, and would be overwritten. Name another.")


@contextmanager
def whole_output(path: Path | None) -> Iterator[TextIO]:
    """A UTF-8 stream whose text reaches `path`, or standard output for None, only if the block ends without error."""
    if path is not None:
        check_destination(path)
    if path is None or (path.exists() and not path.is_file()):  # A pipe or a device must not be replaced.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
            yield spool
            spool.seek(0)
            chunks = iter(lambda: spool.read(2**20).encode("utf-8"), b"")
            if path is None:
                sys.stdout.flush()
                sys.stdout.buffer.writelines(chunks)
                sys.stdout.buffer.flush()
            else:
                with path.open("wb") as device:
                    device.writelines(chunks)
        return
    with replacing(path) as draft, draft.open("x", encoding="utf-8", newline="") as stream:
        yield stream


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new name beside `path` to write to. The file takes the place of `path` only if the block ends without error."""
    target = path.resolve()
    draft = target.with_name(f".uqbook-{os.urandom(6).hex()}.part")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def inert(text: str) -> str:
    """Text for a CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if re.match(r"\s*[=+@-]", text) and not re.fullmatch(r"[+-]\d+(\.\d+)?", text) else text
