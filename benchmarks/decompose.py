"""Time, memory and error of `decompose` beside the mutual information of plain torch, torch-uncertainty and baal.

Writes the tables of the manual's page on speed, which also says how to install the other two. Needs Linux.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import pandas as pd
import torch
from baal.active.heuristics import BALD
from cpuinfo import get_cpu_info
from torch import Tensor
from torch_uncertainty.metrics.classification import MutualInformation

from uqbook import decompose
from uqbook.measures import streaming

SHAPES = [(10_000, 10, 100), (10_000, 50, 100), (2_000, 10, 1_000), (64, 5, 50_257)]
LARGE_SHAPES = [*((10 * inputs, *rest) for inputs, *rest in SHAPES), (1_000_000, 10, 10), (8, 10, 20, 256, 256)]
MAPPED_SHAPE, MEMORY_CAP = (200_000, 10, 100), 200 * 10**6
PACKAGES = ("uqbook", "torch", "numba", "torch-uncertainty", "baal")
THREADS = 2
REPEATS = 7

Shape = tuple[int, ...]


def ours(logits: Any) -> Tensor:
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


def masked(logits: Tensor) -> Tensor:
    return logits.masked_fill(torch.rand_like(logits[:, :1]) < 0.3, -torch.inf)


# The arguments of `decompose` in each case. The last three go by the plain route, and are timed at one shape only.
CASES: dict[str, Callable[[Tensor], dict[str, Any]]] = {
    "Masked classes": lambda z: {"logits": masked(z)},
    "Probabilities with exact zeros": lambda z: {"probs": z.masked_fill(z < -1.5, -torch.inf).softmax(-1)},
    "Brier rule": lambda z: {"logits": z, "rule": "brier"},
    "Zero-one rule": lambda z: {"logits": z, "rule": "zero-one"},
    "One sample with truth": lambda z: {"logits": z[:, :1].contiguous(), "truth": z[:, 1:2].contiguous()},
    "Nearly identical samples (plain route)": lambda z: {"logits": z[:, :1] + 1e-4 * z},
    "Spherical rule (plain route)": lambda z: {"logits": z, "rule": "spherical"},
    "Smoothing (plain route)": lambda z: {"logits": z, "smoothing": 0.01},
}


def in_a_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """No measurement inherits the memory or the loaded code of another."""
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context, initializer=torch.set_num_threads, initargs=(THREADS,)) as pool:
        return pool.submit(function, *arguments).result()


def draw(shape: Shape) -> Tensor:
    torch.manual_seed(0)
    return torch.empty(shape).normal_(std=3)


def seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    return min(timeit.repeat(call, number=1, repeat=repeats))


def load_kernel() -> float:
    """The time of the first call that takes the fused route. Every later one in this process takes it too."""
    streaming.WORTH_LOADING = streaming.SMALL = 0
    return seconds(partial(ours, draw((4, 10, 100))))


def status(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def time_and_memory(method: Callable[[Any], Any], logits: Any, repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the first call's peak memory beyond its input and output in MB."""
    load_kernel() if method is ours else method(torch.randn(4, 10, 100))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = status("VmHWM"), time.perf_counter()
    output = method(logits).nbytes * (22 if method is ours else 1)
    first, memory = time.perf_counter() - start, status("VmHWM") - before - output
    return min([first, *(seconds(partial(method, logits)) for _ in range(repeats - 1))]), max(memory, 0) / 1e6


def cost(method: Callable[[Any], Any], shape: Shape, repeats: int) -> tuple[float, float]:
    return time_and_memory(method, draw(shape), repeats)


def label(shape: Shape) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def compare(shapes: list[Shape]) -> pd.DataFrame:
    rows = []
    for shape in shapes:
        methods = METHODS | {"reading the array once": torch.sum}
        costs = {name: in_a_new_process(cost, method, shape, REPEATS) for name, method in methods.items()}
        for name, (best, memory) in costs.items():
            rows.append((label(shape), name, f"{best:.4f}", f"{best / costs['plain torch'][0]:.2f}", f"{memory:.0f}"))
    return pd.DataFrame(rows, columns=["Shape", "Method", "Seconds", "Relative time", "Memory (MB)"])


def case_ratios(shape: Shape, with_plain_route: bool) -> dict[str, str]:
    """Each case's time, relative to plain torch on ordinary logits with as many samples."""
    load_kernel()
    logits, ratios = draw(shape), {}
    for case, make in CASES.items():
        if with_plain_route or "plain route" not in case:
            arguments = make(logits)
            ordinary = arguments["logits"] if "truth" in arguments else logits
            best = seconds(partial(decompose, **arguments), 2 if "plain route" in case else REPEATS)
            ratios[case] = f"{best / seconds(partial(plain_torch, ordinary), REPEATS):.2f}"
    return ratios


def cases(shapes: list[Shape]) -> pd.DataFrame:
    columns = {label(shape): in_a_new_process(case_ratios, shape, shape == shapes[0]) for shape in shapes}
    return pd.DataFrame(columns).reindex(list(CASES)).reset_index(names="Case")


def mapped_under_a_cap(shape: Shape, path: Path) -> float:
    """The time for a file, where the system refuses the process any more than MEMORY_CAP of new memory."""
    np.save(path, draw(shape).numpy())
    load_kernel()
    resource.setrlimit(resource.RLIMIT_DATA, (status("VmData") + MEMORY_CAP,) * 2)
    return seconds(partial(ours, np.load(path, mmap_mode="r")))


def at_scale(shapes: list[Shape], mapped: Shape, folder: Path) -> pd.DataFrame:
    rows = []
    for shape in shapes:
        best, memory = in_a_new_process(cost, ours, shape, 1)
        rows.append((label(shape), f"{4 * np.prod(shape) / 1e6:,.0f}", f"{best:.2f}", f"{memory:.0f}"))
    best, cap = in_a_new_process(mapped_under_a_cap, mapped, folder / "logits.npy"), f"capped at {MEMORY_CAP / 1e6:.0f}"
    rows.append((f"{label(mapped)}, a mapped file", f"{4 * np.prod(mapped) / 1e6:,.0f}", f"{best:.2f}", cap))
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
    load_kernel()
    # A gradient sends a call by the plain route.
    methods = {"uqbook, plain route": lambda logits: ours(logits.clone().requires_grad_()).detach()} | METHODS
    for method in methods.values():
        np.testing.assert_allclose(method(kinds["ordinary"]), ours(kinds["ordinary"]), rtol=1e-4)
    rows = []
    for kind, logits in kinds.items():
        exact = np.array([exact_information(samples) for samples in logits])
        rows.append([kind, *(f"{np.abs(method(logits).numpy() / exact - 1).max():.0e}" for method in methods.values())])
    return pd.DataFrame(rows, columns=["Logits", *methods])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the inputs to use, for a trial")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "book" / "manual")
    options = parser.parse_args()

    def scaled(shapes: list[Shape]) -> list[Shape]:
        return [(max(1, round(options.scale * inputs)), *rest) for inputs, *rest in shapes]

    setting = {
        "Sizes": "full" if options.scale == 1 else f"a trial with --scale {options.scale:g}",
        "Processor": f"{get_cpu_info()['brand_raw']}, {THREADS} threads of {os.cpu_count()}",
        "Load average at the start": f"{os.getloadavg()[0]:.1f}",
        "System": f"{platform.system()}, Python {platform.python_version()}",
        "Versions": ", ".join(f"{name} {version(name)}" for name in PACKAGES),
    }
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder  # empty, so that the first process has to compile
        setting["Compiling the kernel"] = f"{in_a_new_process(load_kernel):.1f} s"
        setting["Loading the compiled kernel"] = f"{in_a_new_process(load_kernel):.1f} s"
        tables = {
            "time": compare(scaled(SHAPES)),
            "cases": cases(scaled(SHAPES)),
            "large": at_scale(scaled(LARGE_SHAPES), *scaled([MAPPED_SHAPE]), Path(folder)),
            "error": in_a_new_process(errors),
            "setting": pd.DataFrame(setting.items(), columns=["Setting", "Value"]),
        }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(options.out / f"speed-{name}.csv", index=False, encoding="utf-8", lineterminator="\n")
        print(table.to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
