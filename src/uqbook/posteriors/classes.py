"""Checking that what is read as classes are classes, and the same ones in every model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import nn

from uqbook.posteriors.calling import Batch, call, configured


def check_not_positions(model: nn.Module, batch: Batch, logits: torch.Tensor) -> None:
    """Refuse one logit for each token whose class axis was squeezed. A shorter text tells it from a classifier."""
    if logits.ndim != 2 or logits.shape[1] in (1, *_stated_counts(model)):
        return
    alike = {name: x for name, x in batch.values.items() if isinstance(x, torch.Tensor) and x.shape[:2] == logits.shape}
    is_text = any(name.endswith(("input_ids", "attention_mask")) and x.ndim == 2 for name, x in alike.items())
    if not is_text and not any(x.ndim == 2 and not x.is_floating_point() for x in alike.values()):
        return
    shorter = replace(batch, values={**batch.values, **{name: x[:, :-1] for name, x in alike.items()}})
    try:
        doubtful = call(model, shorter).shape != logits.shape
    except Exception:  # It takes one length only, as a model of a table's columns does.
        doubtful = is_text
    if doubtful:
        raise _squeezed(logits, "token", logits.shape[1])


def check_not_pixels(model: nn.Module, batch: Batch, logits: torch.Tensor, class_axis: int) -> None:
    """Refuse one logit for each pixel whose class axis was squeezed."""
    count = logits.shape[class_axis]
    if logits.ndim > 2 and logits.shape[1:] == batch.tensors[0].shape[2:] and count not in (1, *_stated_counts(model)):
        raise _squeezed(logits, "pixel", count)


def check_same_order(models: Iterable[nn.Module]) -> None:
    """Refuse Hugging Face models that give one class different numbers."""
    known: dict[str, set[int]] = {}
    for member, model in enumerate(models):
        numbers = defaultdict(set)  # ImageNet has two classes called "crane".
        for number, name in dict(configured(model, "id2label") or {}).items():
            numbers[str(name).casefold()].add(int(number))
        for name, own in numbers.items():
            if not known.setdefault(name, own) & own:
                raise ValueError(
                    f"By config.id2label, {name!r} is class {min(own)} of member {member}, but class "
                    f"{min(known[name])} of an earlier one. Wrap the member in a module that reorders its logits."
                )


def _stated_counts(model: nn.Module) -> list[int | None]:
    return [getattr(model, "num_classes", None), configured(model, "num_labels")]


def _squeezed(logits: torch.Tensor, unit: str, count: int) -> ValueError:
    return ValueError(
        f"The output of shape {tuple(logits.shape)} has one number for each {unit}, so {unit}s would be read as "
        f"classes. Remove the model's squeeze(). If these really are {count} classes, set model.num_classes = {count}."
    )
