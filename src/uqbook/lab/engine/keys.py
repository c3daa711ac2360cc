"""A job's identity as plain data, from which its key in the cache is hashed."""

import hashlib
import json
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from typing import Any

# A field with the value below is left out, so that adding an optional field keeps the old keys. These are the defaults
# that the fields had when they were added. Never edit one: a changed default must change the key.
LEFT_OUT: dict[str, dict[str, Any]] = {
    "Ambiguous": {"filtered": True},
    "Budget": {"candidates": 0},
    "Campaign": {"members": 1, "dropout": 0.0, "passes": 1, "further_epochs": 0},
    "DropoutSamples": {"masks": "shared"},
    "EnsembleSamples": {"epoch": None},
    "LaplaceSamples": {"augmented": False, "redraw": 0},
    "Mixtures": {"halves": False},
    "Network": {"width": 1.0, "stem_stride": 1, "dropout": 0.0, "spectral_norm": None},
    "Recipe": {
        **{"optimiser": "sgd", "weight_decay": 0.0, "schedule": "constant", "milestones": (), "shift": 0},
        **{"flip": "never", "held_out": 0.0, "keep_best": False, "snapshots": ()},
    },
    "Split": {"count": None, "packed": False, "seed": 0},
}


def identity(value: Any, job: Callable[[Any], list[Any] | None], without: Collection[str] = ()) -> Any:
    """The fields of a job, a network or a recipe. `job` gives what else identifies a job, or None for other values."""
    if isinstance(value, tuple):
        return [identity(item, job, without) for item in value]
    if not is_dataclass(value):
        return value
    usual = LEFT_OUT.get(type(value).__name__, {})
    own = {field.name: getattr(value, field.name) for field in fields(value) if field.name not in without}
    found = {name: identity(item, job, without) for name, item in own.items() if (name, item) not in usual.items()}
    if (more := job(value)) is not None:
        return found | {"job": more}
    revision = getattr(value, "revision", 1)
    return found if revision == 1 else found | {"revision": revision}


def hashed(plain: Any) -> str:
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:24]
