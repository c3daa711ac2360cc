"""Borrowing a user's model and random generators, and giving them back as they were."""

import random
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode, for a while.

    A layer with a `train` of its own may do anything there, as LoRA merges its weights, and calling it again need not
    undo that. Such a layer works on copies of its tensors.
    """
    inside = list({inner: None for layer in model.modules() if _acts_on_mode(layer) for inner in layer.modules()})
    with in_mode(model.modules(), None), preserved(inside, [w for layer in inside for w in layer.parameters(False)]):
        for outermost in model if isinstance(model, nn.ModuleList) else [model]:
            outermost.eval()
        yield


@contextmanager
def in_mode(layers: Iterable[nn.Module], training: bool | None) -> Iterator[None]:
    """Set the flag of these layers alone, without calling their `train`. With None, only restore it afterwards."""
    modes = {layer: layer.training for layer in layers}
    try:
        for layer in modes if training is not None else ():
            layer.training = bool(training)
        yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


@contextmanager
def preserved(layers: Iterable[nn.Module], weights: Iterable[torch.Tensor] = ()) -> Iterator[list[bool]]:
    """Undo changes to the layers' attributes and buffers, and to `weights`.

    Afterwards the list that this gives says of each tensor whether it had changed.
    """
    layers = [layer for layer in layers if not isinstance(layer, torch.jit.ScriptModule)]
    tables = [table for layer in layers for table in (vars(layer), layer._parameters, layer._buffers, layer._modules)]
    contents: list[tuple[Any, Any]] = [(table, dict(table)) for table in tables]
    buffers = [(layer, name, value) for layer in layers for name, value in layer.named_buffers(recurse=False)]
    originals = {weight: (weight.data, weight.requires_grad) for weight in weights}
    changed: list[bool] = []
    try:
        for layer, name, value in buffers:
            layer._buffers[name] = value.clone()
        for weight in originals:
            weight.data = weight.data.clone()
        yield changed
        changed += [not _same(layer._buffers.get(name), value) for layer, name, value in buffers]
        changed += [not _same(weight.data, values) for weight, (values, _) in originals.items()]
    finally:
        for table, content in contents:
            table.clear()
            table.update(content)
        for weight, (values, requires_grad) in originals.items():
            weight.data, weight.requires_grad = values, requires_grad


def uncompiled() -> AbstractContextManager[Any]:
    """Run a compiled model as plain Python: its graph would skip what is added to it later."""
    return torch.compiler.set_stance("force_eager") if "torch._dynamo" in sys.modules else nullcontext()  # type: ignore[return-value]


@contextmanager
def seeded(model: nn.Module, seed: int) -> Iterator[None]:
    """Seed every global generator that the model might draw from, and restore them afterwards."""
    with ExitStack() as undo:
        for get, put, start in _generators(model):
            undo.callback(put, get())
            start(seed)
        yield


@contextmanager
def drawing(model: nn.Module) -> Iterator[list[bytes]]:
    """Afterwards, the list that this gives depends on how much the model drew from each global generator.

    Other threads, such as Dask's, draw from Python's all the time. So this thread's calls are counted instead, unless
    a profiler holds the hook that counts them.
    """
    found: list[bytes] = []
    calls = bytearray()

    def count(frame: Any, event: str, function: Any) -> None:
        if event == "c_call" and isinstance(getattr(function, "__self__", None), random.Random):
            calls.append(0)

    if free := sys.getprofile() is None:
        sys.setprofile(count)
    try:
        yield found
    finally:
        if free:
            sys.setprofile(None)
    python, numpy = (get() for get, _, _ in _generators(model)[:2])
    found += [bytes(calls if free else np.array(python[1])), bytes(numpy[1]) + bytes(numpy[2]), *torch_states(model)]


def torch_states(model: nn.Module) -> list[bytes]:
    """The states of torch's generators that the model might draw from."""
    return [bytes(get().numpy()) for get, _, _ in _generators(model)[2:]]


def batch_seed(seed: int, index: int, tensors: Iterable[torch.Tensor]) -> int:
    """A seed for one batch. Its contents count, so that two data sets do not get the same noise row by row."""
    flat = (x.detach().cpu().contiguous().flatten() for x in tensors)
    contents = [zlib.crc32(x.as_strided([len(x)], [1]).view(torch.uint8).numpy().data) for x in flat]
    return int(np.random.SeedSequence([seed, index, *contents]).generate_state(1)[0])


def _generators(model: nn.Module) -> list[tuple[Any, Any, Any]]:
    """How to read, restore and seed each."""
    devices = {weight.device for weight in model.parameters()}
    torches = [torch.default_generator]
    torches += [torch.cuda.default_generators[device.index] for device in devices if device.type == "cuda"]
    found: list[tuple[Any, Any, Any]] = [
        (random.getstate, random.setstate, random.seed),
        (np.random.get_state, np.random.set_state, np.random.seed),
        *((each.get_state, each.set_state, each.manual_seed) for each in torches),
    ]
    if any(device.type == "mps" for device in devices):
        found.append((torch.mps.get_rng_state, torch.mps.set_rng_state, torch.mps.manual_seed))
    return found


def _acts_on_mode(layer: nn.Module) -> bool:
    # Those of torch and of Hugging Face's base class touch no weights, and a copy would double a large model.
    homes = {getattr(method, "__module__", "") for method in (layer.train, layer.eval)}
    return any(not home.startswith(("torch.nn.", "torch._dynamo.", "transformers.modeling_utils")) for home in homes)


def _same(now: torch.Tensor | None, before: torch.Tensor) -> bool:
    if now is None or now.shape != before.shape:
        return False
    return before.layout != torch.strided or bool(((now == before) | (now.isnan() & before.isnan())).all())
