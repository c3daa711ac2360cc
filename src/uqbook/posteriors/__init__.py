"""Three ways to sample anyone's torch model, behind one method: `logits(inputs)`, as (inputs, samples, classes)."""

from uqbook.posteriors.dropout import Dropout
from uqbook.posteriors.laplace import Laplace
from uqbook.posteriors.last_layer import LastLayer, Redrawn
from uqbook.posteriors.posterior import Ensemble, Posterior
from uqbook.posteriors.state import evaluating

__all__ = ["Dropout", "Ensemble", "Laplace", "LastLayer", "Posterior", "Redrawn", "evaluating"]
