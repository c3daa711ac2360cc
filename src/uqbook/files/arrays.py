"""One array out of a .npy, .npz, .pt or .safetensors file. Nothing in a file is ever run."""

import math
import pickle
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import safe_open

from uqbook.files.locations import Location
from uqbook.files.words import listed, say
from uqbook.measures.arrays import as_numpy

MAX_LOADED_BYTES = 4 * 2**30


def read_array(location: Location) -> np.ndarray:
    """The array at `location`. A list of tensors is joined end to end."""
    stored = read_stored(location)
    if isinstance(stored, list) and len({array.shape[1:] for array in stored}) > 1:
        raise ValueError(f"{location} holds tensors of different shapes. Pad them, and join them with torch.cat.")
    return np.concatenate(stored) if isinstance(stored, list) else stored


def read_stored(location: Location) -> np.ndarray | list[np.ndarray]:
    """An array or a list of them. A .npy file is mapped, so it may be larger than memory; the others are loaded."""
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
        # A header takes 128 bytes, and a single number 8 more.
        name = _choose({name: archive.getinfo(entry).file_size > 136 for name, entry in entries.items()}, location)
        with archive.open(entries[name]) as file:
            shape, dtype = _npy_header(file, location)
            _check_size(math.prod(shape) * dtype.itemsize, location)
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)


def _safetensors(location: Location) -> np.ndarray:
    with safe_open(location.path, framework="np") as archive:
        key = _choose({name: bool(archive.get_slice(name).get_shape()) for name in archive.keys()}, location)  # noqa: SIM118
        part = archive.get_slice(key)
        _check_size(math.prod(part.get_shape()) * (8 if "64" in part.get_dtype() else 4), location)
        if not part.get_dtype().startswith(("BF", "F8")):
            return archive.get_tensor(key)
    with safe_open(location.path, framework="pt") as archive:
        return as_numpy(archive.get_tensor(key))


class _Pickled:
    """Stands in for what NumPy would unpickle, and only keeps the arguments: NumPy trusts them."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, ()

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> np.ndarray:
        _, shape, dtype, fortran, data = self.state or (1, (), self.arguments[0], False, self.arguments[1])
        values = np.frombuffer(data, dtype.state[1] + dtype.arguments[0])
        return values.reshape(shape, order="F" if fortran else "C")


def _torch(location: Location) -> np.ndarray | list[np.ndarray]:
    _check_size(location.path.stat().st_size, location)
    import torch

    names = [f"numpy.{core}.multiarray.{name}" for core in ("core", "_core") for name in ("scalar", "_reconstruct")]
    try:
        with torch.serialization.safe_globals([(_Pickled, name) for name in (*names, "numpy.dtype", "numpy.ndarray")]):
            stored = torch.load(location.path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise _Refusal(
            f"{location.path} is damaged or holds pickled objects other than tensors and arrays, such as a model. "
            "Those could run code and are not loaded. Save the predictions alone: torch.save(tensor, path)."
        ) from error
    if isinstance(stored, Mapping):
        named = {str(key): value for key, value in stored.items()}
        stored = named[_choose({name: _is_array(value) for name, value in named.items()}, location)]
    elif location.key is not None:
        raise _Refusal(f"{location.path} holds nothing by name: leave out ':{location.key}'.")
    items = stored if isinstance(stored, list | tuple) else [stored]
    if not all(isinstance(item, torch.Tensor | _Pickled | int | float | str) for item in items):
        raise _Refusal(f"{location} holds a {type(stored).__name__} of other things, where tensors are needed.")
    arrays = [item.array() if isinstance(item, _Pickled) else as_numpy(item) for item in items]
    if len(arrays) == 1:
        return arrays[0]
    return arrays if arrays and all(array.ndim for array in arrays) else np.array(arrays)


def _is_array(value: Any) -> bool:
    if isinstance(value, _Pickled):
        return len(value.state) == 5 and value.state[1] != ()
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _choose(is_array: dict[str, bool], location: Location) -> str:
    """The entry that was named, or else the only one that is more than a single number or text."""
    arrays = [name for name in is_array if is_array[name]] or list(is_array)
    if location.key in is_array:
        return str(location.key)
    if not arrays:
        raise _Refusal(f"{location.path} holds no arrays.")
    if location.key is not None or len(arrays) > 1:
        problem = "holds several arrays" if location.key is None else f"has no array {location.key!r}, only these"
        raise _Refusal(f"{location.path} {problem}: {listed(arrays)}. Name one, as in {location.path}:{arrays[0]}.")
    if len(is_array) > 1:
        say(f"Took {arrays[0]!r} from {location.path}.", [repr(name) for name in is_array if name != arrays[0]])
    return arrays[0]


def _check_size(size: int, location: Location) -> None:
    if size > MAX_LOADED_BYTES:
        raise _Refusal(
            f"{location} needs {size / 2**30:.1f} GiB of memory, and the limit is {MAX_LOADED_BYTES // 2**30}. "
            "Save it as .npy, which is streamed at any size."
        )
