"""Finding the layers whose training mode means dropout, and nothing else.

Attention, stochastic depth and `F.dropout` follow their layer's `training` flag. So do running statistics, auxiliary
outputs and added noise, which must stay off. Torch's own layers are known; every other class gets a trial.
"""

import re
from collections import defaultdict
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.modules.dropout import _DropoutNd

from uqbook.posteriors.calling import Batch, call
from uqbook.posteriors.interception import Intercepting
from uqbook.posteriors.state import drawing, in_mode, preserved, seeded

KNOWN = (_DropoutNd, nn.MultiheadAttention, nn.RNNBase, nn.TransformerEncoderLayer, nn.TransformerEncoder)
WORDS = re.compile("drop|stochastic|surviv", re.IGNORECASE)


class Survey(NamedTuple):
    layers: list[nn.Module]  # to put into training mode
    own_masks: list[str]  # the classes that draw masks themselves, as stochastic depth does


class Trial(NamedTuple):
    logits: torch.Tensor
    seen: Intercepting
    generators: list[bytes]
    changed: bool


def check_dropout(model: nn.Module) -> None:
    """Refuse what can be refused without running the model."""
    scripted = [layer for layer in model.modules() if isinstance(layer, torch.jit.ScriptModule)]
    if model in scripted or any(WORDS.search(getattr(layer, "original_name", "")) for layer in scripted):
        raise ValueError("TorchScript hides a model's dropout. Pass the model that it was made from.")
    known = [layer for layer in model.modules() if isinstance(layer, KNOWN)]
    rates = [getattr(layer, "p", getattr(layer, "dropout", 0)) for layer in known]
    if not any(map(_custom, model.modules())) and not any(isinstance(p, float) and 0 < p < 1 for p in rates):
        raise ValueError("The model has no dropout layer with 0 < p < 1, so all samples would be equal.")


def survey(model: nn.Module, batch: Batch) -> Survey:
    """Run the model, which is in evaluation mode, with one class of layers at a time in training mode."""
    found = Survey([layer for layer in model.modules() if isinstance(layer, KNOWN) and not _custom(layer)], [])
    classes = defaultdict(list)
    for layer in filter(_custom, model.modules()):
        classes[type(layer)].append(layer)
    if not classes:
        return found
    plain = _trial(model, batch, [])
    if plain.seen.coins and not _close(_trial(model, batch, [], seed=1).logits, plain.logits):
        raise ValueError(
            "The model draws masks of its own even in evaluation mode, so there is no single model to be sample 0. "
            "Let that layer follow self.training."
        )
    for kind, layers in classes.items():
        seen = Intercepting()
        try:
            trial = _trial(model, batch, layers, seen)
        except Exception:  # In training it needs targets, say, or returns more than its logits.
            harmless = False
        else:
            drew = trial.generators != plain.generators
            if drew and (seen.coins > plain.seen.coins or any(map(_named_for_dropout, layers))) and not trial.changed:
                found.layers.extend(layers)
                found.own_masks.append(kind.__name__)
                continue
            harmless = not drew and trial.changed <= plain.changed and _close(trial.logits, plain.logits)
        if harmless:
            found.layers.extend(layers)
        elif seen.dropouts > plain.seen.dropouts or seen.coins > plain.seen.coins:
            raise _more_than_dropout(kind.__name__)
    if not found.own_masks:  # A layer may act only when the one around it is in training mode too.
        together = _trial(model, batch, found.layers)
        if together.seen.coins > plain.seen.coins:
            found.own_masks.append("training mode")
        elif not _close(together.logits, plain.logits):
            raise _more_than_dropout("the model")
    return found


def _more_than_dropout(name: str) -> ValueError:
    return ValueError(
        f"In training mode {name} does more than dropout, so its dropout cannot be switched on alone. Move the dropout "
        "into an nn.Dropout layer, and the rest into a module of its own."
    )


def _trial(
    model: nn.Module, batch: Batch, layers: list[nn.Module], seen: Intercepting | None = None, seed: int = 0
) -> Trial:
    seen = seen or Intercepting()
    weights = [weight for layer in filter(_custom, layers) for weight in layer.parameters(recurse=False)]
    with (
        seeded(model, seed),
        preserved(model.modules(), weights) as changed,
        in_mode(layers, True),
        drawing(model) as generators,
        seen,
    ):
        logits = call(model, batch).float()
    return Trial(logits, seen, generators, any(changed))


def _close(logits: torch.Tensor, plain: torch.Tensor) -> bool:
    """Up to rounding, since a layer may choose another kernel in training."""
    scale = plain.nan_to_num(0, 0, 0).abs().max().item()
    return logits.shape == plain.shape and torch.allclose(logits, plain, 0, 1e-4 * scale, equal_nan=True)


def _custom(layer: nn.Module) -> bool:
    homes = [kind.__module__ for kind in type(layer).__mro__ if issubclass(kind, nn.Module)]
    return not all(home.startswith("torch.") for home in homes)


def _named_for_dropout(layer: nn.Module) -> bool:
    rates = [name for name, value in vars(layer).items() if isinstance(value, float) and value > 0]
    return any(map(WORDS.search, [type(layer).__name__, *rates]))
