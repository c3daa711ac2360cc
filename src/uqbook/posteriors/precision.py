"""Full float32 arithmetic for a while: the rounding noise of TF32 looks like disagreement between samples."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch


@contextmanager
def without_tf32() -> Iterator[None]:
    """Switch TF32 off, and give the caller's settings back afterwards.

    Newer versions of torch have two sets of switches, and raise an error on reading an old one that contradicts the
    new. So both are set, except for an old switch that the caller has left unreadable already.
    """
    backends: Any = torch.backends
    with ExitStack() as undo:
        switches = []
        if hasattr(backends, "fp32_precision"):
            cudnn, mkldnn = backends.cudnn, backends.mkldnn
            switches = [backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn]
        for switch in switches:
            undo.callback(_restore, switch, switch.fp32_precision)
        with suppress(RuntimeError):
            undo.callback(setattr, backends.cudnn, "allow_tf32", backends.cudnn.allow_tf32)
            backends.cudnn.allow_tf32 = False
        with suppress(RuntimeError):
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        for switch in switches:
            switch.fp32_precision = "ieee"
        yield


def _restore(switch: Any, precision: str) -> None:
    # A switch reads as the general setting that it follows. If that gives the old value, it goes on following.
    switch.fp32_precision = "none"
    if switch.fp32_precision != precision:
        switch.fp32_precision = precision
