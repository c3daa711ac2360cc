"""Calling a user's model on a batch, and finding the logits in what it returns."""

import inspect
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn

IGNORED = -100  # the label that torch's cross-entropy and Hugging Face skip


@dataclass(frozen=True)
class Signature:
    """What a model's `forward` takes."""

    required: list[str]  # by position, at least one
    optional: list[str]  # by position
    names: set[str]
    takes_any_name: bool
    decodes_labels: bool  # Hugging Face's encoder-decoders make their decoder's input from the labels
    pad_token: int | None = None  # of a Hugging Face model
    keywords: tuple[str, ...] = ()  # by name only, and able to hold a tensor

    @classmethod
    def of(cls, model: nn.Module) -> "Signature":
        model = _unwrapped(model)
        if isinstance(model, torch.jit.ScriptModule):
            arguments = model.forward.schema.arguments[1:]  # type: ignore[attr-defined]
            positional, needed = [each.name for each in arguments], sum(not a.has_default_value() for a in arguments)
            return cls(positional[: needed or 1], positional[needed or 1 :], set(positional), False, False)
        parameters = inspect.signature(model.forward).parameters.values()
        by_position = [each for each in parameters if each.kind <= each.VAR_POSITIONAL]
        needed = sum(each.default is each.empty and each.kind != each.VAR_POSITIONAL for each in by_position) or 1
        positional = [each.name for each in by_position]
        by_name = [
            each
            for each in parameters
            if each.kind > each.VAR_POSITIONAL and not isinstance(each.default, int | float | str)
        ]
        return cls(
            required=positional[:needed] or ["x"],
            optional=positional[needed:] + (["args"] if positional == ["args"] else []),
            names={each.name for each in parameters},
            takes_any_name=any(each.kind == each.VAR_KEYWORD for each in parameters),
            decodes_labels=bool(configured(model, "is_encoder_decoder")),
            pad_token=configured(model, "pad_token_id"),
            keywords=tuple(each.name for each in by_name),
        )


def configured(model: nn.Module, name: str) -> Any:
    """A setting of a Hugging Face model, or None."""
    return getattr(getattr(_unwrapped(model), "config", None), name, None)


def _unwrapped(model: nn.Module) -> nn.Module:
    while isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel) or "_orig_mod" in model._modules:
        model = next(model.children())
    return model


@dataclass(frozen=True)
class Batch:
    """A model's arguments under their names, even if it gets them by position, and the targets that came with them."""

    values: Mapping[str, Any]
    by_name: bool = False
    targets: Any = None

    @property
    def tensors(self) -> list[torch.Tensor]:
        return [value for value in self.values.values() if isinstance(value, torch.Tensor) and value.ndim]

    def __len__(self) -> int:
        return len(self.tensors[0])

    def __getitem__(self, rows: slice | list[int]) -> "Batch":
        def cut(value: Any) -> Any:
            if isinstance(value, list) and len(value) == len(self):
                return value[rows] if isinstance(rows, slice) else [value[row] for row in rows]
            return value[rows] if getattr(value, "shape", ())[:1] == (len(self),) else value

        return replace(self, values={key: cut(value) for key, value in self.values.items()}, targets=cut(self.targets))

    def kept(self, shape: tuple[int, ...]) -> torch.Tensor:
        """Which of the outputs, of this shape without the classes, are not padding."""
        if len(shape) == 2:
            decodes = "labels" in self.values or "decoder_input_ids" in self.values
            mask = self.values.get("decoder_attention_mask" if decodes else "attention_mask")
            if mask is None and decodes and self.targets is not None:
                mask = self.targets != IGNORED
            if mask is not None and mask.shape == shape:
                return mask.bool().cpu()
        return torch.ones(shape, dtype=torch.bool)


def call(model: nn.Module, batch: Batch) -> torch.Tensor:
    """The model's logits, with an axis for the inputs and one for the classes."""
    weight = next(itertools.chain(model.parameters(), model.buffers(), batch.tensors))
    values = {key: _like(weight, value) for key, value in batch.values.items()}
    try:
        output = _by_name(model, values) if batch.by_name else model(*values.values())
    except RuntimeError as error:
        # Not converted beforehand: a model may need the digits of float64, or scale its bytes itself.
        types = {
            x.dtype for x in replace(batch, values=values).tensors if x.is_floating_point() or x.dtype == torch.uint8
        }
        if "type" in str(error) and (others := types - {weight.dtype}):
            raise ValueError(
                f"The inputs are {others.pop()}, but the model is {weight.dtype}. Convert them with "
                f".to({weight.dtype}), on the scale that it was trained on."
            ) from error
        raise
    return _with_axes(_logits(output), len(batch))


def _like(weight: torch.Tensor, value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    halve = weight.dtype in (torch.float16, torch.bfloat16) and value.dtype == torch.float32
    return value.to(weight.device, weight.dtype if halve else value.dtype)


def _by_name(model: nn.Module, values: dict[str, Any]) -> Any:
    signature = Signature.of(model)
    unknown = [key for key in values if key not in signature.names]
    if not unknown or signature.takes_any_name:
        return model(**values)
    message = f"The model's forward takes {sorted(signature.names)}, but not {unknown}. Rename or remove those keys."
    if len(unknown) < len(values) or len(signature.required) > 1:
        raise ValueError(message)
    # Its one argument is the whole dictionary, or else the dictionary's only tensor.
    try:
        return model(values)
    except (TypeError, AttributeError) as error:
        if len(values) > 1:
            raise ValueError(message) from error
    return model(*values.values())


def _logits(output: Any) -> torch.Tensor:
    if isinstance(output, Mapping):
        found = output.get("logits", output.get("out"))  # torchvision's segmentation networks say "out"
    elif isinstance(output, torch.Tensor):
        found = output
    elif isinstance(output, tuple | list) and len(output) == 1:
        found = output[0]
    else:
        found = getattr(output, "logits", None)
    if not isinstance(found, torch.Tensor):
        parts = f" with the keys {list(output)}" if isinstance(output, Mapping) else ""
        raise ValueError(
            f"The model returns a {type(output).__name__}{parts}, which does not say where the logits are. Wrap it in "
            'a module that returns a tensor, an object with `.logits` or a dict with "logits".'
        )
    return found


def _with_axes(logits: torch.Tensor, rows: int) -> torch.Tensor:
    """Put back the axes that `squeeze` takes from a batch of one input, and from a model with one output."""
    shape = tuple(logits.shape)
    if rows == 1 and 1 not in shape:
        logits = logits[None]
    if logits.shape[:1] != (rows,):
        raise ValueError(
            f"The model turned {rows} inputs into an output of shape {shape}. Its input and its output must have the "
            "batch axis first. Give single inputs to a DataLoader, or wrap the model in a module that moves the axes."
        )
    return logits[:, None] if logits.ndim == 1 else logits
