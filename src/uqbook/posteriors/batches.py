"""Reading tensors, dicts and loaders as batches. Whatever has more than one reading is refused."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils import data
from torch.utils.data.dataloader import _BaseDataLoaderIter

from uqbook.posteriors.calling import Batch, Signature

TARGETS = ("labels", "label", "label_ids", "targets", "target", "y")
NAME_THEM = 'Make each batch a dict with the names of the arguments, such as {"input_ids": ..., "attention_mask": ...}.'
NO_INPUTS = "There are no inputs. An iterator that was used before is empty: pass a DataLoader."


def batches(inputs: Any, model: nn.Module, batch_size: int = 250, ordered: bool = True) -> Iterator[Batch]:
    """The batches of `inputs`, as `model` takes them. Under `ordered`, every input must come, and in a fixed order."""
    signature = Signature.of(model)
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
    if isinstance(inputs, torch.Tensor | np.ndarray | Mapping):
        whole = _batch(inputs, signature)
        if len({len(tensor) for tensor in whole.tensors}) > 1:
            raise ValueError("The dict's tensors differ in length, so it cannot be cut. Pass a list of batches.")
        yield from (whole[start : start + batch_size] for start in range(0, len(whole), batch_size))
        return
    if isinstance(inputs, data.Dataset) and not isinstance(inputs, data.IterableDataset):
        raise ValueError("A Dataset gives single inputs. Pass DataLoader(dataset, batch_size=...).")
    if isinstance(inputs, tuple | list) and _parts_of_one_batch(inputs):
        raise ValueError(f"These tensors look like the parts of one batch, not like several batches. {NAME_THEM}")
    loader = getattr(inputs, "iterable", inputs)  # inside a progress bar
    if ordered and isinstance(loader, data.DataLoader):
        _check_order(loader.dataset, loader._index_sampler, loader.in_order or not loader.num_workers)
    elif ordered and isinstance(loader, _BaseDataLoaderIter):
        _check_order(loader._dataset, loader._index_sampler, getattr(loader, "_in_order", True))
    # A loader draws a seed for its workers even when it has none.
    with torch.random.fork_rng([], enabled=ordered and isinstance(inputs, data.DataLoader) and not inputs.num_workers):
        items = iter(inputs)
    yield from (batch for item in items if len(batch := _batch(item, signature)))


def _batch(item: Any, signature: Signature) -> Batch:
    batch = _read(item, signature)
    if {"input_ids", "attention_mask"} <= signature.names:
        _check_text(batch.values, signature)
    return batch


def _check_text(values: Mapping[str, Any], signature: Signature) -> None:
    """Hugging Face's models ignore a key that they do not know, and read padding as text if they get no mask."""
    ids, mask, pad = values.get("input_ids"), values.get("attention_mask"), signature.pad_token
    if any(each is not None and not isinstance(each, torch.Tensor) for each in (ids, mask)):
        raise ValueError('input_ids and attention_mask must be tensors. A tokenizer needs return_tensors="pt".')
    if ids is not None and ids.ndim == 1:
        raise ValueError("These input_ids are one text, without a batch axis. Give single inputs to a DataLoader.")
    if mask is not None or ids is None:
        return
    if strays := [name for name in values if "mask" in name and name not in signature.names]:
        raise ValueError(f'The model would ignore {strays[0]!r}. Call the mask "attention_mask", or remove it.')
    if isinstance(pad, int) and ((ids[..., :1] == pad) | (ids[..., -1:] == pad)).any():
        raise ValueError(
            f"A text starts or ends with the padding token {pad}, but has no attention_mask. {NAME_THEM} If nothing is "
            "padding, give a mask of ones."
        )


def _read(item: Any, signature: Signature) -> Batch:
    parts = list(item) if isinstance(item, tuple | list) else [item]
    if not isinstance(parts[0], Mapping):
        return _by_position(parts, signature)
    if len(parts) > 2:
        raise ValueError(f"A batch that starts with a dict is (dict, y), but this has {len(parts)} parts. {NAME_THEM}")
    batch = _by_name(parts[0], signature)
    return replace(batch, targets=parts[1]) if parts[1:] else batch


def _by_name(item: Mapping[str, Any], signature: Signature) -> Batch:
    keys = [key for key in TARGETS if key in item and key not in signature.required]
    values = {key: value for key, value in item.items() if key not in keys}
    if signature.decodes_labels and "labels" in keys and "decoder_input_ids" not in item and item["labels"].ndim == 2:
        values["labels"] = item["labels"].contiguous()
    batch = Batch(values, by_name=True, targets=item[keys[0]] if len(keys) == 1 else None)
    if not batch.tensors:
        raise ValueError(f'The batch with the keys {list(item)} has no tensor. A tokenizer needs return_tensors="pt".')
    return batch


def _by_position(parts: list[Any], signature: Signature) -> Batch:
    count = len(signature.required)
    arguments, rest = parts[:count], parts[count:]
    if not isinstance(parts[0], torch.Tensor) or not parts[0].ndim:
        raise ValueError(
            f"A batch must be a tensor, (x, y) or a dict, with the batch axis first, but this one starts with a "
            f"{type(parts[0]).__name__}. Pass tensors of the model's type, such as torch.tensor(x).float()."
        )
    if len(parts) < count or (count > 1 and not rest and _could_be_labels(parts[-1])):
        raise ValueError(f"The model needs {signature.required}, and a batch may not hold them all. {NAME_THEM}")
    if rest and (names := _open_arguments(rest, parts[0], signature)):
        raise ValueError(
            f"What follows part {count} of a batch could be the labels, or an argument such as a mask: the model also "
            f"takes {', '.join(names[:3])}. {NAME_THEM}"
        )
    return Batch(dict(zip(signature.required, arguments, strict=True)), targets=rest[0] if len(rest) == 1 else None)


def _open_arguments(rest: list[Any], x: torch.Tensor, signature: Signature) -> list[str]:
    """The model's further arguments that the rest of a batch may be meant for."""
    for following in signature.optional[:1]:
        if len(rest) > 1 or (following not in TARGETS and _could_be_argument(rest[0], x, following)):
            return signature.optional
    # (x, y, index) has one reading, since a keyword does not follow x. (x, table, y) has two.
    between = len(rest) > 1 and getattr(rest[0], "ndim", 0) > 1
    names = [name for name in signature.keywords if name not in TARGETS]
    return [name for name in names if between or any(_could_be_argument(part, x, name) for part in rest)]


def _could_be_labels(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.ndim == 1


def _could_be_argument(value: Any, x: torch.Tensor, name: str) -> bool:
    """Whether it could be the mask or the lengths of the sequences `x`."""
    if not isinstance(value, torch.Tensor) or x.ndim < 2:
        return False
    if value.ndim == 1:
        return "len" in name and bool(((value >= 1) & (value <= x.shape[1])).all())
    return value.shape[:2] == x.shape[:2] and _could_be_mask(value)


def _could_be_mask(value: torch.Tensor) -> bool:
    return bool(((value == 0) | (value == 1) | value.isneginf()).all())


def _parts_of_one_batch(items: Iterable[Any]) -> bool:
    """As in `(ids, mask)` or `(x, y)`."""
    if not all(isinstance(item, torch.Tensor) for item in items) or len({item.shape[:1] for item in items}) != 1:
        return False
    first, *rest = items
    if any((item.dtype, item.ndim) != (first.dtype, first.ndim) for item in rest):
        return True
    return first.dtype == torch.int64 and len(rest) in (1, 2) and _could_be_mask(rest[0]) and not _could_be_mask(first)


def _check_order(dataset: Any, sampler: Any, in_order: bool) -> None:
    if isinstance(sampler, data.BatchSampler):
        inner = getattr(sampler, "sampler", None)
        if isinstance(inner, Sized) and getattr(sampler, "drop_last", False) and len(inner) % sampler.batch_size:
            raise ValueError(
                "The loader drops its last inputs, so the rows would not match yours. Set drop_last=False."
            )
        if type(sampler).__iter__ is data.BatchSampler.__iter__:  # A subclass may sort its batches.
            sampler = inner
    shuffled = isinstance(sampler, data.RandomSampler | data.SubsetRandomSampler | data.WeightedRandomSampler)
    plain = isinstance(sampler, data.SequentialSampler) or isinstance(dataset, data.IterableDataset)
    if not shuffled and not plain and isinstance(sampler, Sized):  # One without a length may run only once.
        with torch.random.fork_rng([]):
            order = _order(sampler)
            shuffled = getattr(sampler, "shuffle", False) is True or order != _order(sampler)
        plain = order == list(range(len(order)))
    if shuffled or not in_order:
        raise ValueError("The loader shuffles, so its rows would match none of your labels. Set shuffle=False.")
    if not plain:
        warnings.warn(
            "The rows follow the loader's sampler, so they may not match the data set's. Take your labels from the "
            "same loader, or leave out the sampler and choose the inputs with a Subset.",
            stacklevel=4,
        )


def _order(sampler: Any) -> list[Any]:
    return [index for indices in sampler for index in np.ravel(indices).tolist()]
