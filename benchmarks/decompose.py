"""Time, memory and error of `decompose` beside the mutual information of plain torch, torch-uncertainty and baal.

Writes the tables of the manual's page on speed, which also says how to install the other two. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import torch
from baal.active.heuristics import BALD
from cpuinfo import get_cpu_info
from torch import Tensor
from torch_uncertainty.metrics.classification import MutualInformation

from uqbook import decompose

SHAPES = [(10_000, 10, 100), (10_000, 50, 100), (2_000, 10, 1_000)]
LARGE_SHAPES = [*((10 * inputs, *rest) for inputs, *rest in SHAPES), (100, 10, 50_000), (8, 10, 20, 256, 256)]
THREADS = 2
REPEATS = 5


def ours(logits: Tensor) -> Tensor:
    return decompose(logits=logits, sample_axis=1, class_axis=2)["EU(C2)"]


def plain_torch(logits: Tensor) -> Tensor:
    log_p = logits.log_softmax(-1)
    p = log_p.exp()
    return torch.special.entr(p.mean(1)).sum(-1) + (p * log_p).sum(-1).mean(1)


def torch_uncertainty(logits: Tensor) -> Tensor:
    metric = MutualInformation(reduction="none")
    metric.update(logits.softmax(-1))
    return metric.compute()


def baal(logits: Tensor) -> Tensor:
    return torch.from_numpy(BALD().get_uncertainties(logits.softmax(-1).numpy().swapaxes(1, 2)))


METHODS = {"uqbook": ours, "plain torch": plain_torch, "torch-uncertainty": torch_uncertainty, "baal": baal}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def cost(method: str, shape: tuple[int, ...], repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the first call's peak memory beyond its input and output in MB."""
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    logits = torch.empty(shape).normal_(std=3)
    METHODS[method](torch.randn(4, 10, 100))  # loads the code
    before, times, peaks = peak_bytes(), [], []
    for _ in range(repeats):
        start = time.perf_counter()
        output = METHODS[method](logits).nbytes * (22 if method == "uqbook" else 1)
        times.append(time.perf_counter() - start)
        peaks.append(peak_bytes() - before - output)
    return min(times), max(peaks[0], 0) / 1e6


def cost_in_a_new_process(method: str, shape: tuple[int, ...], repeats: int) -> tuple[float, float]:
    """A process's peak memory never falls, so each measurement needs its own."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork")) as pool:
        return pool.submit(cost, method, shape, repeats).result()


def label(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def compare(shapes: list[tuple[int, ...]]) -> pd.DataFrame:
    rows = []
    for shape in shapes:
        costs = {method: cost_in_a_new_process(method, shape, REPEATS) for method in METHODS}
        for method, (seconds, memory) in costs.items():
            ratio = seconds / costs["plain torch"][0]
            rows.append((label(shape), method, f"{seconds:.3f}", f"{ratio:.2f}", f"{memory:.0f}"))
    return pd.DataFrame(rows, columns=["Shape", "Method", "Seconds", "Relative time", "Memory (MB)"])


def at_scale(shapes: list[tuple[int, ...]]) -> pd.DataFrame:
    rows = []
    for shape in shapes:
        seconds, memory = cost_in_a_new_process("uqbook", shape, repeats=1)
        rows.append((label(shape), f"{4 * np.prod(shape) / 1e6:,.0f}", f"{seconds:.2f}", f"{memory:.0f}"))
    return pd.DataFrame(rows, columns=["Shape", "Input (MB)", "Seconds", "Memory (MB)"])


@mp.workdps(80)
def exact_information(logits: Tensor) -> float:
    weights = [[mp.exp(value) for value in sample] for sample in logits.tolist()]
    samples = [[weight / sum(sample) for weight in sample] for sample in weights]
    average = [sum(column) / len(samples) for column in zip(*samples, strict=True)]
    return float(sum(p * mp.log(p / q) for s in samples for p, q in zip(s, average, strict=True)) / len(samples))


def errors() -> pd.DataFrame:
    noise = torch.randn(50, 10, 10, generator=torch.Generator().manual_seed(0))
    kinds = {
        "ordinary": 3 * noise,
        "nearly identical": 3 * noise[:, :1] + 1e-4 * noise,
        "very confident": noise + 40 * torch.eye(10)[0],
        "wild": 100 * noise,
    }
    for method in METHODS.values():
        np.testing.assert_allclose(method(kinds["ordinary"]), ours(kinds["ordinary"]), rtol=1e-4)
    rows = []
    for kind, logits in kinds.items():
        exact = np.array([exact_information(samples) for samples in logits])
        rows.append([kind, *(f"{np.abs(method(logits).numpy() / exact - 1).max():.0e}" for method in METHODS.values())])
    return pd.DataFrame(rows, columns=["Logits", *METHODS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the inputs to use, for a trial")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "book" / "manual")
    options = parser.parse_args()

    def scaled(shapes: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        return [(max(1, round(options.scale * inputs)), *rest) for inputs, *rest in shapes]

    setting = {
        "Sizes": "full" if options.scale == 1 else f"a trial with --scale {options.scale:g}",
        "Processor": f"{get_cpu_info()['brand_raw']}, {THREADS} threads of {os.cpu_count()}",
        "Load average at the start": f"{os.getloadavg()[0]:.1f}",
        "System": f"{platform.system()}, Python {platform.python_version()}",
        "Versions": ", ".join(f"{name} {version(name)}" for name in ("uqbook", "torch", "torch-uncertainty", "baal")),
    }
    tables = {
        "time": compare(scaled(SHAPES)),
        "large": at_scale(scaled(LARGE_SHAPES)),
        "error": errors(),  # last: forking is unsafe once torch has started its threads here
        "setting": pd.DataFrame(setting.items(), columns=["Setting", "Value"]),
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(options.out / f"speed-{name}.csv", index=False, encoding="utf-8", lineterminator="\n")
        print(table.to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
