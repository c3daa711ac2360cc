"""One chunk for each core, instead of every core on each chunk.

torch makes its threads wait for each other after every operation. A chunk needs a hundred short ones, so on a machine
with other work to do the waiting can take many times as long as the arithmetic.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import torch

# More would queue for Python's lock, and each needs memory of its own.
MOST_WORKERS = 6

Result = TypeVar("Result")


def map_on_cores(function: Callable[[Any], Result], jobs: Iterable[Any]) -> Iterator[Result]:
    """`map` on as many threads as torch may use, never far ahead of the consumer."""
    threads = torch.get_num_threads()
    if threads == 1 or not torch.backends.openmp.is_available():
        yield from map(function, jobs)
        return
    workers = min(threads, MOST_WORKERS)
    pending: deque[Future[Result]] = deque()
    try:
        with ThreadPoolExecutor(workers, initializer=_work_alone) as pool:
            for job in jobs:
                pending.append(pool.submit(function, job))
                if len(pending) > 4 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        torch.set_num_threads(threads)  # the workers' own setting is also the default for threads yet to start


def _work_alone() -> None:
    torch.get_num_threads()  # a thread's first call applies the default, which would undo the next line later
    torch.set_num_threads(1)
