"""Output that appears whole or not at all."""

import atexit
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_drafts: dict[Path, int] = {}  # with the process that writes each, since a forked child inherits them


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
    with tidy_ending():
        _drafts[draft] = os.getpid()
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            del _drafts[draft]


@contextmanager
def tidy_ending() -> Iterator[None]:
    """While the main thread is in this block, a signal that ends the process first removes every thread's drafts."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGINT") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _remove_drafts)
    try:
        yield
    finally:
        for number in numbers:
            if signal.getsignal(number) is _remove_drafts:
                signal.signal(number, signal.SIG_DFL)


@atexit.register  # After Ctrl-C, a daemon thread never reaches its `finally`.
def _remove_drafts(number: int | None = None, frame: object = None) -> None:
    for draft, process in list(_drafts.items()):
        if process == os.getpid():
            draft.unlink(missing_ok=True)
    if number is not None:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def inert(text: str) -> str:
    """Text for a CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if re.match(r"\s*[=+@-]", text) and not re.fullmatch(r"[+-]\d+(\.\d+)?", text) else text
