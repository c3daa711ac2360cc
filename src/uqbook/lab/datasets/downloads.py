"""Fill the data folder from official sources. The original files stay in `<name>/downloads/`, and may be deleted."""

import functools
from importlib import metadata
from pathlib import Path

import numpy as np
import pooch
from filelock import FileLock

from uqbook.files.output import replacing
from uqbook.lab.datasets import official


def download(name: str, split: str, folder: Path) -> Path:
    """Write `<folder>/<name>/<split>.npz`, whole or not at all, unless it is there."""
    target = folder / name / f"{split}.npz"
    if target.exists():
        return target
    source = _source(name, split, target)
    originals = target.parent / "downloads"
    try:
        originals.mkdir(parents=True, exist_ok=True)
        with FileLock(originals / "lock"):
            if not target.exists():  # Another process may have written it meanwhile.
                store(target, *source.read(split, *fetch(source.files, originals, target)))
    except OSError as error:
        raise ValueError(f"Cannot write {target} ({error}). Choose another folder with --data.") from error
    return target


def store(target: Path, x: np.ndarray, y: np.ndarray) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft, draft.open("wb") as stream:
        np.savez(stream, x=np.ascontiguousarray(x), y=y.astype(np.int64))


def _source(name: str, split: str, target: Path) -> official.Source:
    if split in (splits := official.SOURCES.get(name, {})):
        return splits[split]
    if not splits:
        problem = f"{name!r} is none of the data sets that uqbook downloads ({', '.join(official.SOURCES)})"
    else:
        problem = f"{name} has no split {split!r}, only {', '.join(list(splits)[:7])}" + ", ..." * (len(splits) > 7)
    raise ValueError(
        f"{problem}. For images of your own, write {target} with numpy.savez(path, x=x, y=y): x holds square uint8 "
        "images, (N, H, W) or (N, H, W, 3), and y their N labels, integers from 0 up."
    )


def fetch(files: tuple[official.File, ...], folder: Path, target: Path) -> list[Path]:
    """A file with a wrong checksum is replaced only by a right one."""
    missing = [file for file in files if not _intact(folder / file.name, file.md5)]
    for done, file in enumerate(missing):
        try:
            # Zenodo may refuse the default User-Agent.
            downloader = pooch.HTTPDownloader(True, headers={"User-Agent": f"uqbook/{metadata.version('uqbook')}"})
            pooch.retrieve(file.url, f"md5:{file.md5}", file.name, folder, downloader=downloader)
        except (OSError, ValueError) as error:  # pooch raises the second for a wrong checksum
            reason = "the download has a wrong checksum" if isinstance(error, ValueError) else _reason(error)
            if (folder / file.name).exists():
                reason = f"the copy in {folder} has a wrong checksum, and {reason}"
            wanted = " and ".join(f"{each.url} (md5 {each.md5}) as {folder / each.name}" for each in missing[done:])
            raise ValueError(
                f"Cannot get {file.name}: {reason}. Save {wanted}, or copy {target} from another machine. "
                "Then run the same command again."
            ) from error
    return [folder / file.name for file in files]


def _reason(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    return f"the download failed ({error.strerror or type(error).__name__})"


def _intact(path: Path, md5: str) -> bool:
    return path.is_file() and _md5(path, path.stat().st_mtime_ns, path.stat().st_size) == md5


@functools.cache
def _md5(path: Path, modified: int, size: int) -> str:
    """Remembered, since CIFAR-10-C's 75 splits share one file of 3 GB."""
    return pooch.file_hash(path, "md5")
