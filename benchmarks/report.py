"""The time of a report on 10,000 x 10 x 100 logits with an OOD set as large, as ratios within one run.

Writes the table of the manual's page on the report. `--against OTHER/src` also times another checkout, in turns.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
INPUTS, SAMPLES, CLASSES = 10_000, 10, 100
YARDSTICK = "Mutual information of both sets in plain torch"
COMMAND = "report test.npy --logits --labels labels.npy --ood ood.npy --out page.html"


def save_predictions(folder: Path) -> None:
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=INPUTS)
    np.save(folder / "labels.npy", labels)
    for name, signal in (("test", 7 * np.eye(CLASSES)[labels, None]), ("ood", 0)):
        noise = 2 * rng.normal(size=(INPUTS, 1, CLASSES)) + rng.normal(size=(INPUTS, SAMPLES, CLASSES))
        np.save(folder / f"{name}.npy", (signal + noise).astype(np.float32))


def measure(clock: Callable[[], float]) -> dict[str, float]:
    """Runs in a new process, among the saved predictions. The command comes first, and pays for the imports."""

    def timed(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    def command() -> None:
        from uqbook.cli import app

        app(COMMAND.split(), standalone_mode=False)

    times = {"The command, with its imports": timed(command)}
    import torch

    import uqbook

    test, ood, labels = (np.load(f"{name}.npy") for name in ("test", "ood", "labels"))

    def yardstick() -> None:
        for logits in (test, ood):
            log_p = torch.from_numpy(logits).log_softmax(-1)
            p = log_p.exp()
            torch.special.entr(p.mean(1)).sum(-1).add((p * log_p).sum(-1).mean(1))

    times["The call and its page"] = timed(lambda: uqbook.report(logits=test, labels=labels, ood=ood).save("page.html"))
    return times | {YARDSTICK: min(timed(yardstick) for _ in range(3))}


def in_a_new_process(source: Path, folder: Path, cpu_time: bool) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).resolve()), "--child", *["--cpu-time"] * cpu_time]
    environment = os.environ | {"PYTHONPATH": str(source.resolve()), "OMP_NUM_THREADS": "1" if cpu_time else "2"}
    done = subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the src folder of another checkout")
    parser.add_argument("--cpu-time", action="store_true", help="processor time on one thread, for a busy machine")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", type=Path, default=ROOT / "book" / "manual" / "report-speed.csv")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure(time.process_time if options.cpu_time else time.perf_counter)))
        return
    if options.against and not (options.against / "uqbook").is_dir():
        parser.error(f"{options.against} holds no package uqbook.")

    sources = [ROOT / "src", *filter(None, [options.against])]
    with tempfile.TemporaryDirectory() as folder:
        save_predictions(Path(folder))
        runs = [
            [in_a_new_process(each, Path(folder), options.cpu_time) for each in sources] for _ in range(options.repeats)
        ]
    ours, *others = (pd.DataFrame(times).min() for times in zip(*runs, strict=True))
    unit = "Processor seconds, one thread" if options.cpu_time else "Seconds, two threads"
    table = pd.DataFrame({unit: ours.round(2), "Relative time": (ours / ours[YARDSTICK]).round(1)})
    table.to_csv(options.out, index_label="Work", encoding="utf-8", lineterminator="\n")
    for other in others:
        table["Other checkout"], table["Ratio to it"] = other.round(2), (ours / other).round(2)
    print(table.to_string())


if __name__ == "__main__":
    main()
