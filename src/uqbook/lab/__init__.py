"""Data, networks, training and posterior samples. Public: `Ensemble`, `Laplace` and `Dropout`."""

from uqbook.posteriors import Dropout, Ensemble, Laplace

__all__ = ["Dropout", "Ensemble", "Laplace"]
