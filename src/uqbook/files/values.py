"""Checks on a block of predictions, which name the file and the input where `decompose` would see only a block."""

import numpy as np

# How far from 1 probabilities may sum, as in `decompose`.
TOLERANCE = 0.01
TOLERANCE_16_BIT = 0.05


def check_block(block: np.ndarray, probs: bool, name: str, where: tuple[np.ndarray, ...]) -> np.ndarray:
    """Return (inputs, samples, classes) as native floats. `where` has each input's index in the whole."""
    is_half = block.dtype.kind == "f" and block.itemsize == 2
    block = np.asarray(block, dtype=np.float32 if block.dtype.kind == "f" and block.itemsize <= 4 else np.float64)

    def refuse(bad: np.ndarray, problem: str, values: np.ndarray) -> None:
        if bad.any():
            row, sample = np.argwhere(bad)[0]
            position = ", ".join(str(axis[row]) for axis in where)
            place = f"input {position}" + (f", sample {sample}" if block.shape[1] > 1 else "")
            raise ValueError(f"{name}: {place} (counting from 0) {problem.format(values[row, sample])}")

    top = block.max(axis=-1)
    refuse(np.isnan(top), "holds NaN. Remove that input, or find out why the model failed on it.", top)
    if not probs:
        refuse(np.isinf(top), "has a largest logit of {}, which gives no distribution.", top)
        return block
    low, total = block.min(axis=-1), block.sum(axis=-1, dtype=np.float64)
    remedy = "Pass logits and log-probabilities as logits"
    refuse(low < 0, f"holds {{:.4g}}, which is no probability. {remedy}.", low)
    rough = np.abs(total - 1) > TOLERANCE
    if not rough.any():
        return block
    # bfloat16 arrives as float32 whose lower half is zero.
    is_half |= block.itemsize == 4 and not (block.view(np.uint32) & 0xFFFF).any()
    refuse(
        np.abs(total - 1) > (TOLERANCE_16_BIT if is_half else TOLERANCE),
        f"has probabilities that sum to {{:.4g}}, not 1. {remedy}. "
        "Otherwise look for a wrong class axis, too few decimals, or a missing or extra column (--skip-columns).",
        total,
    )
    return block / total[..., None]


def could_be_probabilities(block: np.ndarray) -> bool:
    return bool(block.min() >= 0 and np.abs(block.sum(axis=-1) - 1).max() <= TOLERANCE_16_BIT)
