from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from uqbook.files import predictions


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A working folder with three members' predictions in several formats. Returns the arrays."""
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=150)
    logits = 1.5 * np.eye(4)[labels, None] + rng.normal(size=(150, 1, 4)) + rng.normal(size=(150, 3, 4))
    ood = 2 * rng.normal(size=(40, 3, 4))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(predictions, "BLOCK_INPUTS", 64)
    np.save("z.npy", logits)
    np.savez("run.npz", logits=logits, labels=labels, noise=ood)
    for n in range(3):
        pd.DataFrame(logits[:, n]).to_csv(f"m{n}.csv")
        np.savetxt(f"noise-{n}.csv", ood[:, n], delimiter=",")
    return SimpleNamespace(logits=logits, labels=labels, ood=ood)
