"""oneDNN's AVX2 kernels have corrupted the heap on narrow layers, which only a process of its own can survive."""

import os
import subprocess
import sys

SCRIPT = """
import torch
from uqbook.lab.models import loop
from uqbook.lab.models.networks import BODIES, Network
from uqbook.lab.models.recipes import Recipe

torch.set_num_threads(1)
loop.has_bfloat16 = lambda device: False
recipe = Recipe(epochs=1, batch_size=16, learning_rate=0.01)  # torch keeps smaller batches away from oneDNN
for name in BODIES:
    # One channel, then the widths at which a strided shortcut reads 4 and 6.
    for width, channels, side, cap in [(0.001, 3, 32, None), (1 / 16, 1, 28, None), (3 / 32, 1, 28, 3.0)]:
        network = Network(name, width / (2.5 if name.startswith("wide") else 1), stem_stride=2, spectral_norm=cap)
        print(network, flush=True)
        model = network.build(channels, side, 10).to(memory_format=torch.channels_last)
        x, y = torch.randint(256, (48, channels, side, side), dtype=torch.uint8), torch.arange(48) % 10
        loop.train_epoch(model, recipe.optimisers(model), recipe, x, y, epoch=0)
        assert all(weight.isfinite().all() for weight in model.parameters())
"""


def test_every_architecture_trains_at_its_narrowest_with_avx2_alone():
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
