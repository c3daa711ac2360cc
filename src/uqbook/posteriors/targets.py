"""Checking a batch's targets against the model's outputs and the likelihood, before Laplace is fitted to them."""

import torch

from uqbook.posteriors.batches import TARGETS
from uqbook.posteriors.calling import IGNORED, Batch

OR_REGRESSION = 'For real-valued targets, pass likelihood="regression".'
MULTI_LABEL = (
    "are multi-label, and a softmax does not fit them. Fit one Laplace for each label, to a model with that label's "
    "logit alone, or use Dropout or an Ensemble."
)


def observations(batch: Batch, outputs: torch.Tensor, regression: bool) -> tuple[torch.Tensor, torch.Tensor]:
    """Which of the outputs (..., classes) count, and their targets: a class or a row of numbers for each."""
    if batch.targets is None:
        raise ValueError(f"A training batch must be (x, y), or a dict with exactly one of the keys {TARGETS}.")
    try:
        y = torch.as_tensor(batch.targets)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            "The targets are not an array of numbers. Replace each class name by the number of its logit, counted "
            "from 0, and give a batch's targets as one tensor."
        ) from error
    y, kept = y.to(outputs.device), batch.kept(outputs.shape[:-1]).to(outputs.device)
    classes = outputs.shape[-1]
    one_each = y.shape in (kept.shape, (*kept.shape, 1))
    if not (y.shape == outputs.shape or (one_each and (classes == 1 or not regression))):
        raise ValueError(
            f"Targets of shape {tuple(y.shape)} do not fit outputs of shape {tuple(outputs.shape)}. Give one class for "
            "each row of logits, or under regression one number for each output."
        )
    y = y.reshape(*kept.shape, -1).to(outputs.dtype)
    if not regression:
        kept &= (y != IGNORED).all(-1)
    y = y[kept]
    if not y.isfinite().all():
        raise ValueError("The targets hold NaN or infinity. Leave those examples out.")
    if regression:
        return kept, y
    if classes > 1 and one_each:
        if (bad := (y != y.round()) | (y < 0) | (y >= classes)).any():
            raise ValueError(f"The label {y[bad][0]:g} is not a class from 0 to {classes - 1}. {OR_REGRESSION}")
        return kept, y[:, 0].long()
    if ((y < 0) | (y > 1)).any():
        raise ValueError(f"With one target for each logit, the targets must lie between 0 and 1. {OR_REGRESSION}")
    if classes > 1 and ((y.sum(-1) - 1).abs() > 0.02).any():
        raise ValueError(f"The rows of targets do not sum to 1, so they {MULTI_LABEL}")
    return kept, y
