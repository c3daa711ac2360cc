"""In and out of the measures that are computed with SciPy: checked float64 arrays, and tensors for who gave tensors."""

import warnings
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from uqbook.measures.arrays import as_array, as_numpy, real

Array = NDArray[np.float64]
SUM_TOLERANCE = 1e-2  # wide enough for probabilities that were stored in half precision


def finite(values: Any, name: str, last_axis: str | None = None) -> Array:
    """`values` as a float64 array of finite numbers. If `last_axis` is named, it must exist and not be empty."""
    values = as_array(values, name)
    if isinstance(values, torch.Tensor) and values.requires_grad and torch.is_grad_enabled():
        message = f"The result has no gradient for {name}, so it cannot be part of a loss. Pass {name}.detach()."
        warnings.warn(message, stacklevel=4)
    array = real(as_numpy(values, name), name).astype(np.float64, copy=False)
    if last_axis and (array.ndim == 0 or array.shape[-1] == 0):
        raise ValueError(f"{name} needs the shape (..., {last_axis}) with at least one entry, not {array.shape}.")
    require(np.isfinite(array), array, f"{name} must be finite")
    return array


def require(holds: Any, values: Any, rule: str, remedy: str = "") -> None:
    """Raise a ValueError that quotes the first value for which `rule` does not hold."""
    if not np.all(holds):
        position = tuple(int(index) for index in np.unravel_index(np.argmin(holds), np.shape(holds)))
        where = f" at position {position}" if position else ""
        raise ValueError(f"{rule}, but found {values[position]:.6g}{where}. {remedy}".strip())


def probabilities(values: Any, name: str) -> Array:
    """Checked probabilities along the last axis, with the rounding of their sum divided out."""
    array = finite(values, name, "classes")
    remedy = "If these are logits, apply a softmax."
    require(array >= 0, array, f"{name} holds probabilities, which cannot be negative", remedy)
    total = array.sum(-1)
    require(abs(total - 1) <= SUM_TOLERANCE, total, f"{name} must sum to 1 over its last axis", remedy)
    return array / total[..., None]


def broadcast(array: Array, shape: tuple[int, ...], name: str) -> Array:
    """`array` repeated to `shape`."""
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{name} has the shape {array.shape}, which does not fit {shape}.") from None


def like(original: Any, result: Array) -> Any:
    """`result` as a tensor on the device of `original` (the CPU for MPS, which has no float64) if that is a tensor."""
    if isinstance(original, torch.Tensor):
        return torch.tensor(result, device="cpu" if original.is_mps else original.device)
    return result[()]
