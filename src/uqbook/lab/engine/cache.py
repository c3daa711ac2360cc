"""Costly results on disk, written so that a killed process never leaves a wrong entry."""

import hashlib
import logging
import os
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

    def write(self, key: str, tensors: Tensors) -> None:
        tensors = {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
        tensors["checksum"] = torch.tensor(list(bytes.fromhex(digest(tensors))), dtype=torch.uint8)
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.path(key)) as draft:
            draft.write_bytes(safetensors.torch.save(tensors))

    def remove(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)
