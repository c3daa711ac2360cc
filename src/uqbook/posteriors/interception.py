"""Seeing every call of dropout that a model makes, whichever layer or function it comes from."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

ELEMENTS = {"dropout"}
CHANNELS = {"dropout1d", "dropout2d", "dropout3d", "feature_dropout"}
ATTENTION = {"scaled_dot_product_attention", "multi_head_attention_forward"}
RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
KINDS = ELEMENTS | CHANNELS | ATTENTION | RECURRENT | {"alpha_dropout", "feature_alpha_dropout"}
# What stochastic depth and hand-written dropout draw their masks with.
COINS = {"bernoulli", "rand", "rand_like", "uniform"}


class Intercepting(TorchFunctionMode):
    """Counts the calls of dropout and of coins. Dropout is left out, unless it is `on`."""

    def __init__(self, on: bool = False) -> None:
        super().__init__()
        self.on, self.dropouts, self.coins = on, 0, 0

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        kind = name.removesuffix("_")
        self.coins += kind in COINS
        if kind in KINDS and (place := _place_of_rate(args, kwargs)) is not None:
            rate = kwargs[place] if isinstance(place, str) else args[place]
            active = 0 < rate < 1 and _training(kind, place, args, kwargs)
            self.dropouts += active
            if not (active and self.on):
                if isinstance(place, str):
                    kwargs = kwargs | {place: 0.0}
                else:
                    args = (*args[:place], 0.0, *args[place + 1 :])
            if active:
                return self.dropped(kind, rate, func(*args, **kwargs), name != kind or kwargs.get("inplace", False))
        return self.computed(kind, func(*args, **kwargs))

    def dropped(self, kind: str, rate: float, output: Any, in_place: bool) -> Any:
        """What a call of dropout returns."""
        return output

    def computed(self, kind: str, output: Any) -> Any:
        """What any other call returns."""
        return output


class Sharing(Intercepting):
    """Dropout with one mask for all inputs, drawn from `seed`. `shapes` lists those of the masks."""

    def __init__(self, seed: int, sequences: bool) -> None:
        super().__init__()
        self._generator, self._sequences = torch.Generator().manual_seed(seed), sequences
        self._features = 0  # the width of the latest layer, if it has its features last
        self.shapes: list[tuple[int, ...]] = []
        self.needs_batch_first = False

    def computed(self, kind: str, output: Any) -> Any:
        if kind in {"linear", "embedding", "layer_norm", "rms_norm"} | RECURRENT | ATTENTION:
            self._features = (output[0] if isinstance(output, tuple) else output).size(-1)
        elif kind.startswith("conv"):
            self._features = 0
        return output

    def dropped(self, kind: str, rate: float, output: Any, in_place: bool) -> Any:
        if kind not in ELEMENTS | CHANNELS:
            raise unshareable(f"The model's {kind.replace('_', ' ')} draws its own masks")
        sequence = output.ndim == 3 and output.shape[-1] == self._features and output.stride(-1) == 1
        if kind in ELEMENTS and (sequence or output.ndim <= 2):
            # One mask of features for all positions, so neither padding nor the place of the batch axis matters.
            shape = tuple(output.shape[-1:])
        elif self._sequences and (kind in ELEMENTS or sequence):
            raise unshareable(f"A mask for values of shape {tuple(output.shape)} would change with the padding")
        else:
            shape = tuple(output.shape[1:]) if kind in ELEMENTS else (output.shape[1], *[1] * (output.ndim - 2))
            self.needs_batch_first = True
        self.shapes.append(shape)
        mask = ((torch.rand(shape, generator=self._generator, device="cpu") >= rate) / (1 - rate)).to(output)
        return output.mul_(mask) if in_place else output * mask


def unshareable(reason: str) -> ValueError:
    return ValueError(f'{reason}, so its dropout cannot be shared by all inputs. Pass masks="per-input".')


def _place_of_rate(args: Any, kwargs: dict[str, Any]) -> int | str | None:
    """In each of the functions, the rate is the first float, unless it is given by name."""
    names = [name for name in ("p", "dropout_p", "dropout") if name in kwargs]
    places: list[int | str] = [*names, *(place for place, value in enumerate(args) if isinstance(value, float))]
    return places[0] if places else None


def _training(kind: str, place: int | str, args: Any, kwargs: dict[str, Any]) -> bool:
    if kind in ATTENTION or isinstance(place, str) or place + 1 == len(args):
        return bool(kwargs.get("training", kwargs.get("train", True)))
    # The flag follows the rate. A recurrent layer drops between its layers, whose number comes before.
    return bool(args[place + 1]) and (kind not in RECURRENT or args[place - 1] > 1)
