"""The one way from what a user holds to an array or a tensor. It does not import torch, which takes seconds."""

import sys
from typing import Any

import numpy as np


def is_tensor(values: Any) -> bool:
    return isinstance(values, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(values: Any, name: str) -> Any:
    """A tensor, with its gradient, from a tensor or from lists of them; otherwise a NumPy array. No mask is lost."""
    if np.ma.is_masked(values) or (is_tensor(values) and hasattr(values, "get_mask")):
        raise ValueError(f"{name} has masked entries. Fill them, or drop those inputs from every argument.")
    if is_tensor(values):
        return values.to_dense()
    if isinstance(values, list | tuple) and not all(map(np.isscalar, values[:1])):
        for first, *rest in zip(*(part.axes for part in values if hasattr(part, "iloc")), strict=False):  # pandas
            others = [axis for axis in rest if not axis.equals(first)]
            if any(own != label and own in first for axis in others for own, label in zip(axis, first, strict=False)):
                raise ValueError(f"The parts of {name} order their rows or columns differently. Use .reindex_like().")
        values = [as_array(part, name) for part in values]
        if len({part.shape for part in values}) == 1 and any(map(is_tensor, values)):
            torch = sys.modules["torch"]
            return torch.stack([part if is_tensor(part) else torch.tensor(part) for part in values])
    try:
        return np.asarray(values)
    except (ValueError, RuntimeError):
        raise ValueError(f"{name} is not a rectangular array: all its parts must have the same shape.") from None


def as_numpy(values: Any, name: str = "The array") -> np.ndarray:
    """An array from a tensor on any device, or from lists of them, as the report's printed code needs it.

    NumPy has neither bfloat16 nor float8, so they become float32. `name` is what an error calls the values.
    """
    array = as_array(values, name)
    if not is_tensor(array):
        return array
    foreign = str(array.dtype).startswith(("torch.bfloat", "torch.float8"))
    return (array.float() if foreign else array).numpy(force=True)


def real(array: Any, name: str) -> Any:
    """The array or tensor, unless it holds anything but real numbers or booleans."""
    if array.is_complex() if is_tensor(array) else array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}. Give an array, a tensor or nested lists.")
    return array
