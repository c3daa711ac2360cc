"""Costly results on disk, written so that a killed process never leaves a wrong entry."""

import contextlib
import hashlib
import logging
import os
import time
from pathlib import Path

import platformdirs
import safetensors
import safetensors.torch
import torch
from filelock import FileLock

from uqbook.files.output import replacing

FORMAT = "1"

Tensors = dict[str, torch.Tensor]

log = logging.getLogger(__name__)


def default_folder() -> Path:
    return Path(os.environ.get("UQBOOK_CACHE") or platformdirs.user_cache_path("uqbook"))


def digest(tensors: Tensors) -> str:
    """SHA-256 of the names, shapes and bytes."""
    sha = hashlib.sha256()
    for name in sorted(tensors):
        sha.update(f"{name} {tensors[name].dtype} {tuple(tensors[name].shape)}".encode())
        sha.update(tensors[name].contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return sha.hexdigest()


class Cache:
    """One safetensors file for each key, with a checksum. Each format version has a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / f"jobs-v{FORMAT}"

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"

    def lock(self, key: str) -> FileLock:
        """Held while an entry is computed. The system releases it when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / f"{key}.lock")

    def read(self, key: str) -> Tensors | None:
        """The entry, or None if it is missing or damaged."""
        path = self.path(key)
        if not path.exists():
            return None
        try:
            tensors = safetensors.torch.load(path.read_bytes())
            checksum = tensors.pop("checksum").numpy().tobytes().hex()
            if checksum == digest(tensors):
                return tensors
        except (safetensors.SafetensorError, KeyError):
            pass
        log.warning("The cache entry %s is damaged and will be recomputed.", path)
        return None

    def peek(self, key: str, name: str) -> torch.Tensor:
        """One tensor of an entry, unchecked; NaN if it cannot be read."""
        try:
            with safetensors.safe_open(self.path(key), "pt") as entry:
                return entry.get_tensor(name).clone()
        except (safetensors.SafetensorError, OSError):
            return torch.tensor(torch.nan)

    def origin(self, key: str) -> dict[str, str]:
        """The device, precision and commit that computed an entry; empty for one that was stored without them."""
        try:
            with safetensors.safe_open(self.path(key), "pt") as entry:
                return entry.metadata() or {}
        except (safetensors.SafetensorError, OSError):
            return {}

    def write(self, key: str, tensors: Tensors, origin: dict[str, str] | None = None) -> None:
        tensors = {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
        tensors["checksum"] = torch.tensor(list(bytes.fromhex(digest(tensors))), dtype=torch.uint8)
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.path(key)) as draft:
            draft.write_bytes(safetensors.torch.save(tensors, origin))

    def remove_all(self, prefix: str) -> None:
        for path in self.folder.glob(f"{prefix}*.safetensors"):
            path.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete what killed processes left half written, once it is too old to be anyone's work in progress."""
        for draft in self.folder.glob(".uqbook-*.part"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > 3600:
                    draft.unlink()
