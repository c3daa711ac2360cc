"""MC dropout."""

import numpy as np
import torch
from torch import nn

from uqbook.posteriors.calling import Batch, call
from uqbook.posteriors.classes import check_not_positions
from uqbook.posteriors.interception import Intercepting, Sharing, unshareable
from uqbook.posteriors.posterior import Posterior, sample_count
from uqbook.posteriors.state import batch_seed, in_mode, preserved, seeded, uncompiled
from uqbook.posteriors.survey import Survey, check_dropout, survey


class Dropout(Posterior):
    """MC dropout (Gal and Ghahramani, 2016): one pass without dropout, then `samples - 1` with it.

    Args:
        model: A model that was trained with dropout. All else about it stays as in evaluation mode.
        samples: How many samples, with the single model.
        seed: The masks come from it, and the global generators are left alone.
        masks: With "shared", all inputs get the same masks, so sample n is one model for every input, batch and call.
            In a sequence, all positions lose the same features. Dropout in attention or inside a recurrent layer,
            and stochastic depth, cannot be shared, and are refused. With "per-input", as in the paper, every kind of
            dropout samples as it does in training. The same batches then give the same result, and others get
            independent masks.

    >>> model = nn.Sequential(nn.Linear(4, 16), nn.Dropout(0.2), nn.Linear(16, 3))
    >>> Dropout(model, samples=10).logits(torch.zeros(20, 4)).shape
    torch.Size([20, 10, 3])
    """

    def __init__(self, model: nn.Module, samples: int = 10, seed: int = 0, masks: str = "shared") -> None:
        super().__init__([model])
        if masks not in ("shared", "per-input"):
            raise ValueError(f'masks is "shared" or "per-input", not {masks!r}.')
        check_dropout(model)
        self._seed, self._shared = seed, masks == "shared"
        self._seeds = np.random.SeedSequence(seed).generate_state(sample_count(samples)).tolist()
        self._survey: Survey | None = None
        self._shapes: list[tuple[int, ...]] | None = None  # of the shared masks

    def _sample(self, batch: Batch, index: int) -> list[torch.Tensor]:
        model, seed = self._models[0], batch_seed(self._seed, index, batch.tensors)
        with uncompiled():
            with seeded(model, seed), Intercepting():
                single = call(model, batch)
                check_not_positions(model, batch, single)
            self._survey = self._survey or survey(model, batch[[0, -1]])
            if self._shared and self._survey.own_masks:
                raise unshareable(f"The model's {self._survey.own_masks[0]} draws its own masks")
            with seeded(model, seed), preserved(model.modules()), in_mode(self._survey.layers, True):
                if self._shared:
                    return [single] + [self._with_shared_masks(batch, each) for each in self._seeds]
                with Intercepting(on=True):
                    return [single] + [call(model, batch) for _ in self._seeds]

    def _with_shared_masks(self, batch: Batch, seed: int) -> torch.Tensor:
        # Token ids, or a mask beside the values, mean that the batch may be padded.
        sequences = len(batch.tensors) > 1 or batch.tensors[0].dtype in (torch.int32, torch.int64)
        with Sharing(seed, sequences) as masks:
            logits = call(self._models[0], batch)
        if self._shapes is None and masks.needs_batch_first:
            with Sharing(seed, sequences) as others:
                call(self._models[0], batch[[0] * (3 if len(batch) == 2 else 2)])
            if others.shapes != masks.shapes:
                raise unshareable("Inside the model the batch axis is not always the first")
        if self._shapes is not None and masks.shapes != self._shapes:
            raise unshareable("The model needs other masks for these inputs than for earlier ones")
        self._shapes = masks.shapes
        return logits

    def _all_equal(self) -> None:
        raise ValueError(
            "No dropout changed any output, so all samples are equal. The model has no dropout layer with 0 < p < 1 "
            "that acts on these inputs. Use one that was trained with dropout, or Laplace, which needs none."
        )
