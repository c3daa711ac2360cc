"""The table for any number of inputs in bounded memory, a chunk at a time."""

import math
import threading
from typing import Any

import torch
from torch import Tensor

from uqbook.measures import logspace
from uqbook.measures.corrections import correct
from uqbook.measures.log_score import Softmax, tabulate_quickly
from uqbook.measures.rules import LOG, Rule
from uqbook.measures.sample_sets import Chunk, SampleSet, chunks
from uqbook.measures.table import Side, Terms, tabulate
from uqbook.measures.threads import map_on_cores

# Numbers in a chunk: few enough for a processor's cache, or enough to keep an accelerator busy.
CHUNK_ON_CPU = 2**18
CHUNK_ON_ACCELERATOR = 2**24
# On a CPU, the quick route takes chunks this many times larger, to spare small operations, in blocks as much smaller.
STRETCH = 4
# An input's own 22 results and their temporaries take about as much room as this many of its numbers.
OVERHEAD = 16

Models = tuple[SampleSet, int | SampleSet]  # a sample set and its single model


def _sizes(inputs: int, samples: int, classes: int, device: torch.device) -> tuple[int, ...]:
    """The inputs in a chunk of the careful route, in one of the quick route, and in a block of that."""
    budget, stretch = (CHUNK_ON_CPU, STRETCH) if device.type == "cpu" else (CHUNK_ON_ACCELERATOR, 1)
    numbers = samples * classes + OVERHEAD
    # For a whole chunk, the quick route keeps a few numbers for each sample and each class.
    kept = stretch * (samples + classes)
    sizes = budget // numbers, budget * stretch // (numbers + kept), budget // stretch // numbers
    return tuple(max(1, min(inputs, size)) for size in sizes)


def stream(rule: Rule, rows: Models, columns: Models, device: torch.device, corrected: bool, smoothing: float) -> Terms:
    """Read, check and tabulate each chunk of inputs in turn."""
    samples, truth = rows[0], columns[0]
    sets = [samples] if truth is samples else [samples, truth]
    memory = threading.local()
    count = math.prod(samples.inputs)
    whole = Terms(*(torch.empty((*shape, count), dtype=torch.float64, device=device) for shape in ((3,), (3, 3), ())))
    quick = rule is LOG and not corrected and not smoothing
    careful_size, quick_size, block = _sizes(count, max(samples.samples, truth.samples), samples.classes, device)
    size = quick_size if quick else careful_size

    def log_probabilities(values: Tensor) -> Tensor:
        log_p = logspace.normalise(values, samples.are_logits)
        return logspace.smooth(log_p, smoothing) if smoothing else log_p

    def read_single(source: Any, chunk: Chunk) -> int | Tensor:
        return source if isinstance(source, int) else log_probabilities(source.read(chunk, device))

    def carefully(left: Side, right: Side) -> Terms:
        left = Side(log_probabilities(left.samples), left.single)
        right = Side(left.samples if truth is samples else log_probabilities(right.samples), right.single)
        table = tabulate(rule, left, right)
        return correct(table, rule, left, right) if corrected else table

    @torch.inference_mode()
    def quickly(left: Side, right: Side) -> Terms:
        if not hasattr(memory, "softmaxes"):
            memory.softmaxes = [Softmax((block, s.samples, s.classes), s.are_logits, device) for s in sets]
        table, doubtful = tabulate_quickly(left, right, memory.softmaxes[0], memory.softmaxes[-1])
        if doubtful.any():
            for some in doubtful.nonzero()[:, 0].split(careful_size):
                for part, better in zip(table, carefully(left.select(some), right.select(some)), strict=True):
                    part[..., some] = better
        return table

    @torch.no_grad()
    def work(chunk: Chunk) -> Terms:
        blocks = [source.read(chunk, device) for source in sets]
        method = quickly if quick else carefully
        return method(Side(blocks[0], read_single(rows[1], chunk)), Side(blocks[-1], read_single(columns[1], chunk)))

    done = 0
    mapping: Any = map_on_cores if device.type == "cpu" and count > size else map
    for table in mapping(work, chunks(samples.inputs, size)):
        for target, part in zip(whole, table, strict=True):
            target[..., done : done + part.shape[-1]] = part
        done += len(table.information)
    return whole
