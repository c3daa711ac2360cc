"""Random arguments on which to try a reader's function."""

from collections.abc import Iterator

import numpy as np


def members(rng: np.random.Generator) -> Iterator[tuple[np.ndarray]]:
    """Positive probabilities of the shape (samples, classes)."""
    for samples, classes in [(4, 3), (7, 2), (3, 6), (10, 5)]:
        yield (rng.dirichlet(rng.uniform(0.7, 3, classes), size=samples),)


def labelled_logits(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Logits of the shape (inputs, samples, classes), from samples that partly agree, and labels."""
    for inputs, samples, classes in [(23, 4, 3), (17, 3, 7), (30, 6, 5)]:
        shared = rng.normal(size=(inputs, 1, classes))
        # A softmax ignores this shift, so it exposes code that has none.
        shift = rng.normal(size=(inputs, samples, 1))
        yield shared + rng.normal(size=(inputs, samples, classes)) + shift, shared[:, 0].argmax(-1)


def logits(rng: np.random.Generator) -> Iterator[tuple[np.ndarray]]:
    return ((values,) for values, _ in labelled_logits(rng))
