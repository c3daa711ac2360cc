"""The last-layer Laplace approximation. The model gives features, and laplace-torch sees only the last layer."""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sized
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.posteriors.batches import NO_INPUTS, batches
from uqbook.posteriors.calling import Batch
from uqbook.posteriors.last_layer import LastLayer, drawn_logits, last_layer, wide_weights
from uqbook.posteriors.posterior import sample_count
from uqbook.posteriors.precision import without_tf32
from uqbook.posteriors.state import evaluating
from uqbook.posteriors.targets import MULTI_LABEL, observations

MAX_OUTPUTS = 5000  # the curvature is a matrix of outputs by outputs, which is decomposed
MANY_OUTPUTS = 256  # beyond these, the curvature is taken in closed form
ROWS = 1000  # laplace-torch holds such a matrix for each row of a batch


class Laplace(LastLayer):
    """The last-layer Laplace approximation with Kronecker-factored curvature, from laplace-torch.

    The trained model (the MAP) comes first, then `samples - 1` draws, each one model for every input, batch and call.

    Args:
        model: It must end in an `nn.Linear` with at most 5,000 outputs. A classifier with one logit z is binary, and
            gives the two logits (0, z). A 16-bit model is fitted and sampled in float32.
        training_loader: Batches of `(x, y)`, or dicts with "labels". Tokens with the label -100 are left out.
            Multi-label targets are refused.
        samples: How many samples, with the single model.
        seed: The draws come from it.
        prior_precision: Of the Gaussian prior on the last layer. None maximises the marginal likelihood, which
            needs a training set of real size. Sampling warns if the draws then look like noise.
        likelihood: "classification" or "regression". Under regression, `logits` gives the predicted means, and the
            attribute `noise_variance` is the mean squared training error, which the fit takes for the noise.

    >>> from torch.utils.data import DataLoader, TensorDataset
    >>> model = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 3))
    >>> x, y = torch.randn(20, 4), torch.randint(3, (20,))
    >>> Laplace(model, DataLoader(TensorDataset(x, y), batch_size=10)).logits(x).shape
    torch.Size([20, 10, 3])
    """

    def __init__(
        self,
        model: nn.Module,
        training_loader: Iterable[Any],
        samples: int = 10,
        seed: int = 0,
        prior_precision: float | None = None,
        likelihood: str = "classification",
    ) -> None:
        if likelihood not in ("classification", "regression"):
            raise ValueError(f'likelihood is "classification" or "regression", not {likelihood!r}.')
        if prior_precision is not None and not 0 < prior_precision < math.inf:
            raise ValueError(f"prior_precision must be a positive number, or None to fit it, not {prior_precision}.")
        super().__init__(model, None, torch.empty(0))  # type: ignore[arg-type]
        if likelihood == "classification" and super()._problem() == "multi_label_classification":
            raise ValueError(f"The model's problem_type says that its targets {MULTI_LABEL}")
        self._likelihood = likelihood
        count, library, regression = sample_count(samples), _library(), likelihood == "regression"
        with torch.inference_mode(False), evaluating(model), without_tf32():
            data = _Features(model, training_loader, regression)
            self._layer, self._binary = data.layer, data.layer.out_features == 1 and not regression
            fitted = library.KronLLLaplace(data.head, "bernoulli" if self._binary else likelihood, last_layer_name="0")
            if data.layer.out_features > MANY_OUTPUTS:
                fitted.backend.kron = partial(_closed_form, data.head, regression)
            fitted.fit(data)
            start = 1.0
            if regression:
                # Both follow the units of the targets. A perfect fit keeps the noise of rounding.
                floor = torch.finfo(fitted.mean.dtype).eps ** 2 * fitted.mean.square().mean().item()
                self.noise_variance = max(data.squared_error / data.count, floor, 1e-30)
                fitted.sigma_noise = math.sqrt(self.noise_variance)
                start = 1 / max(fitted.mean.square().mean().item(), self.noise_variance)
            if prior_precision is None:
                with warnings.catch_warnings():
                    # It warns of its default link function, which sampling weights does not use.
                    warnings.filterwarnings("ignore", "By default `link_approx`")
                    fitted.optimize_prior_precision(pred_type="glm", method="marglik", init_prior_prec=start)
            else:
                fitted.prior_precision = float(prior_precision)
            # Drawn once: `predictive_samples` would draw other models for each batch, and return probabilities.
            self.draws = fitted.sample(count, torch.Generator(fitted.mean.device).manual_seed(seed)).detach()
        self.prior_precision, self.factors = fitted.prior_precision.item(), _factors(fitted)
        self._too_wide = prior_precision is None and not regression and self._are_noise(torch.cat(data.examples))

    def _are_noise(self, features: torch.Tensor) -> bool:
        """Whether, on training inputs, the draws keep the model's answer far less often than it expects to be right."""
        weights = torch.cat([self.factors["mean"][None], self.draws[:20]])
        single, *drawn = (F.pad(z, (int(self._binary), 0)) for z in drawn_logits(self._layer, features, weights))
        confidence, answers = single.softmax(-1).max(-1)
        agreement = torch.stack([each.argmax(-1) == answers for each in drawn]).float().mean()
        # A small data set can give useful draws that are only halfway from chance to that confidence.
        chance = 1 / single.shape[-1]
        return bool(agreement - chance < (confidence.mean() - chance) / 4)

    def _sample(self, batch: Batch, index: int) -> list[torch.Tensor]:
        if self._too_wide and index == 0:
            warnings.warn(
                "Laplace's draws rarely agree with the model even on its training inputs, so they are mostly noise. "
                f"Fit it to more data, or pass a prior_precision well above the fitted {self.prior_precision:.2g}.",
                stacklevel=4,
            )
        samples = super()._sample(batch, index)
        return [F.pad(sample, (1, 0)) for sample in samples] if self._binary else samples

    def _problem(self) -> str:
        return self._likelihood


class _Features:
    """A loader of the last layer's inputs and the targets, made a batch at a time. `head` is a copy of that layer."""

    def __init__(self, model: nn.Module, loader: Iterable[Any], regression: bool) -> None:
        self._model, self._regression = model, regression
        self._candidates = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
        self.squared_error, self.count = 0.0, 0
        self.examples: list[torch.Tensor] = []  # the first rows of features
        # laplace-torch divides by this length, and later corrects it to the number of rows that came.
        dataset = getattr(loader, "dataset", None)
        self.dataset = dataset if isinstance(dataset, Sized) else [None]
        self._rest = (piece for batch in batches(loader, model, ordered=False) for piece in self._pieces(batch))
        if (first := next(self._rest, None)) is None:
            raise ValueError(NO_INPUTS if not hasattr(self, "layer") else "Every target is ignored or padding.")
        self._first = first

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        # laplace-torch looks at the first batch, then starts again.
        return itertools.chain([self._first], self._rest)

    def _pieces(self, batch: Batch) -> list[tuple[torch.Tensor, torch.Tensor]]:
        with torch.no_grad():
            self.layer, features, outputs = last_layer(self._model, batch, self._candidates)
            if not hasattr(self, "head"):
                self.head, self._candidates = _plain_copy(self.layer, features, outputs), [self.layer]
            kept, y = observations(batch, outputs, self._regression)
        if room := ROWS - sum(map(len, self.examples)):
            self.examples.append(features[kept][:room].clone())
        if self._regression:
            self.squared_error += (outputs[kept] - y).square().sum().item()
            self.count += y.numel()
        return list(zip(features[kept].split(ROWS), y.split(ROWS), strict=True)) if len(y) else []


def _plain_copy(layer: nn.Linear, features: torch.Tensor, outputs: torch.Tensor) -> nn.Sequential:
    if layer.out_features > MAX_OUTPUTS:
        raise ValueError(
            f"The last layer has {layer.out_features:,} outputs, and Laplace's limit is {MAX_OUTPUTS:,}. For a "
            "language model's vocabulary, use Dropout or an Ensemble."
        )
    head = nn.Linear(layer.in_features, layer.out_features, layer.bias is not None, device="meta")
    for name, value in zip(["weight", "bias"], wide_weights(layer), strict=False):
        setattr(head, name, nn.Parameter(value.clone()))
    rounding = max(1e-4, 4 * torch.finfo(layer.weight.dtype).eps) * outputs.abs().max().item()
    if type(layer).forward is not nn.Linear.forward and not torch.allclose(head(features), outputs, 0, rounding):
        raise ValueError(f"The last layer, a {type(layer).__name__}, is not linear in its weights. Merge any adapter.")
    return nn.Sequential(head)


@torch.no_grad()
def _closed_form(head: nn.Sequential, regression: bool, x: torch.Tensor, y: torch.Tensor, N: int) -> Any:
    """A batch's loss and Kronecker factors, as laplace-torch finds them with a backward pass for each output."""
    z = head(x)
    if regression:
        loss, outer = (z - y).square().sum() / 2, torch.diag(torch.full_like(z[0], len(x)))
    else:
        p = z.softmax(-1)
        loss, outer = F.cross_entropy(z, y, reduction="sum"), torch.diag(p.sum(0)) - p.T @ p
    return loss, _library().utils.Kron([[outer, x.T @ x / N]] + ([] if head[0].bias is None else [[outer]]))


def _factors(fitted: Any) -> dict[str, torch.Tensor]:
    """The Gaussian as tensors that can be stored: its mean, its prior, and the curvature's eigenvalues and vectors."""
    factors = {"mean": fitted.mean.detach(), "prior": fitted.prior_precision.detach()}
    precision = fitted.posterior_precision
    for part, values, vectors in zip(["weight", "bias"], precision.eigenvalues, precision.eigenvectors, strict=False):
        for side, value, vector in zip(["out", "in"], values, vectors, strict=False):
            factors |= {f"{part} {side} values": value, f"{part} {side} vectors": vector.contiguous()}
    return factors


def _library() -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # from its own imports
            import laplace
    except ImportError as error:
        raise ImportError(
            'Laplace needs laplace-torch: pip install "laplace-torch>=0.5", or "uqbook[book]".'
        ) from error
    return laplace
