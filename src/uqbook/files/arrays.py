"""One array out of a .npy, .npz, .pt or .safetensors file. Nothing in a file is ever run."""

import math
import pickle
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from safetensors import safe_open

from uqbook.files.locations import Location
from uqbook.measures.arrays import as_numpy

MAX_LOADED_BYTES = 4 * 2**30


def read_array(location: Location) -> np.ndarray:
    """The array at `location`. A .npy file is mapped, so it may be larger than memory; the others are loaded."""
    readers = {".npy": _npy, ".npz": _npz, ".pt": _torch, ".pth": _torch, ".safetensors": _safetensors}
    try:
        return readers[location.suffix](location)
    except (_Refusal, PermissionError):
        raise
    except Exception as error:  # Each of the four parsers has its own exceptions for damaged bytes.
        raise ValueError(
            f"{location.path} is truncated, damaged or not a {location.suffix} file. Save or copy it again."
        ) from error


class _Refusal(ValueError):
    """A sound file that does not hold what is needed."""


def _npy(location: Location) -> np.ndarray:
    if location.key is not None:
        raise _Refusal(f"{location.path} holds one array without a name: leave out ':{location.key}'.")
    with location.path.open("rb") as file:
        shape, dtype = _npy_header(file, location)
        present = location.path.stat().st_size - file.tell()
    needed = math.prod(shape) * dtype.itemsize
    if present < needed:
        raise _Refusal(f"{location} is truncated: shape {shape} needs {needed:,} bytes, and it has {present:,}.")
    if present > needed:
        raise _Refusal(
            f"{location} has {present - needed:,} bytes after its array, as when numpy.save appends batch after "
            "batch to an open file. Join the batches with numpy.concatenate and save once."
        )
    return np.load(location.path, mmap_mode="r" if needed else None, allow_pickle=False)


def _npy_header(file: Any, location: Location) -> tuple[tuple[int, ...], np.dtype]:
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise _Refusal(
            f"{location} holds pickled Python objects, which could run code and are not loaded. "
            "Save a plain array: numpy.asarray(values, dtype=float), or dtype=str for names."
        )
    return shape, dtype


def _npz(location: Location) -> np.ndarray:
    with zipfile.ZipFile(location.path) as archive:
        entries = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}
        with archive.open(entries[_choose(entries, location)]) as file:
            shape, dtype = _npy_header(file, location)
            _check_size(math.prod(shape) * dtype.itemsize, location)
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)


def _safetensors(location: Location) -> np.ndarray:
    with safe_open(location.path, framework="np") as archive:
        key = _choose(archive.keys(), location)
        part = archive.get_slice(key)
        _check_size(math.prod(part.get_shape()) * (8 if "64" in part.get_dtype() else 4), location)
        if not part.get_dtype().startswith(("BF", "F8")):
            return archive.get_tensor(key)
    with safe_open(location.path, framework="pt") as archive:
        return as_numpy(archive.get_tensor(key))


def _torch(location: Location) -> np.ndarray:
    _check_size(location.path.stat().st_size, location)
    import torch

    try:
        stored = torch.load(location.path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise _Refusal(
            f"{location.path} is damaged or holds pickled objects other than tensors, such as a model or a NumPy "
            "array. Those could run code and are not loaded. Save the predictions alone: torch.save(tensor, path)."
        ) from error
    if isinstance(stored, Mapping):
        named = {str(key): value for key, value in stored.items()}
        stored = named[_choose(named, location)]
    elif location.key is not None:
        raise _Refusal(f"{location.path} holds nothing by name: leave out ':{location.key}'.")
    if isinstance(stored, torch.Tensor):
        return as_numpy(stored.to_dense())
    if isinstance(stored, list | tuple) and all(isinstance(item, int | str) for item in stored):
        return np.asarray(stored)
    raise _Refusal(
        f"{location} holds a {type(stored).__name__}, where one tensor is needed. "
        "Join members with torch.stack(members, dim=1), or batches with torch.cat(batches), and save that."
    )


def _choose(names: Iterable[str], location: Location) -> str:
    keys = list(names)
    if not keys:
        raise _Refusal(f"{location.path} holds no arrays.")
    if location.key in keys or (location.key is None and len(keys) == 1):
        return location.key or keys[0]
    listing = ", ".join(keys[:8]) + (", ..." if len(keys) > 8 else "")
    problem = "holds several arrays" if location.key is None else f"has no array {location.key!r}, only these"
    raise _Refusal(f"{location.path} {problem}: {listing}. Name one, as in {Location(location.path, keys[0])}.")


def _check_size(size: int, location: Location) -> None:
    if size > MAX_LOADED_BYTES:
        raise _Refusal(
            f"{location} needs {size / 2**30:.1f} GiB of memory, and the limit is {MAX_LOADED_BYTES // 2**30}. "
            "Save it as .npy, which is streamed at any size."
        )
