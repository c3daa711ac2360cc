import subprocess
import sys

import pytest
import torch

# The switches are global, and cannot all be reset: each setting gets a process, forked after the slow import.
SCRIPT = """
import os, sys, torch
from uqbook.lab import Ensemble
from uqbook.lab.models.side_by_side import SideBySide, small_cnn, stack

backends = torch.backends
NEW = ["cuda.matmul", "cudnn.conv", "cudnn.rnn", "mkldnn.matmul", "mkldnn.conv", "mkldnn.rnn"]
NEW = [f"backends.{name}.fp32_precision" for name in NEW if hasattr(backends, "fp32_precision")]
OLD = ["backends.cudnn.allow_tf32", "backends.cuda.matmul.allow_tf32", "torch.get_float32_matmul_precision()"]

def read(name):
    try:
        return eval(name)
    except RuntimeError:
        return "unreadable"

def check(*_):
    assert all(read(name) == "ieee" for name in NEW) and all(read(name) not in (True, "high") for name in OLD)

for setting in sys.argv[1:]:
    if not os.fork():
        exec(setting)
        before = [read(name) for name in NEW + OLD]
        model, networks = torch.nn.Linear(2, 2), SideBySide(stack([small_cnn(1, 28, 10)]))
        model.register_forward_hook(check), networks.normalise.register_forward_hook(check)
        Ensemble([model]).logits(torch.zeros(1, 2)), networks.logits(torch.zeros(1, 1, 28, 28))
        assert [read(name) for name in NEW + OLD] == before
        os._exit(0)
    assert os.wait()[1] == 0, setting
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_tf32_is_off_whichever_switch_the_user_has_set_and_the_setting_comes_back():
    settings = ["pass", "backends.cudnn.allow_tf32 = False", "backends.cuda.matmul.allow_tf32 = True"]
    settings += [f"torch.set_float32_matmul_precision({value!r})" for value in ["high", "medium"]]
    if hasattr(torch.backends, "fp32_precision"):
        places = ["", ".cudnn", ".cudnn.conv", ".cuda.matmul"]
        settings += [f"backends{place}.fp32_precision = {value!r}" for place in places for value in ["tf32", "ieee"]]
    subprocess.run([sys.executable, "-c", SCRIPT, *settings], check=True)
