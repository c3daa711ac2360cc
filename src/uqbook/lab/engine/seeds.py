"""Random numbers that depend on a job's seed alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def seeded(device: str, *entropy: int) -> Iterator[None]:
    """Draw torch's random numbers from `entropy` alone, and restore the global generator afterwards."""
    target = torch.device(device)
    with torch.random.fork_rng([target] if target.type == "cuda" else []):
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        yield
