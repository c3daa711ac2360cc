"""`uqbook build`: execute the chapters that changed, side by side, then render the site."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from uqbook.frames import FOR_THE_SITE
from uqbook.publish import contents
from uqbook.publish.execute import ChapterError, check_parameters, declared_parameters, execute
from uqbook.publish.fingerprint import fingerprint, is_current, surroundings
from uqbook.publish.render import render


def build(
    names: Iterable[str],
    out: Path,
    parameters: Mapping[str, object],
    *,
    jobs: int | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Build the named pages, or all of them, and return the site's front page."""
    pages = contents.select(names, contents.pages())
    scripts = {name: source for name, source in pages.items() if source.suffix == ".py"}
    for script in scripts.values():
        check_parameters(script, parameters)
    out = out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    execute_changed(scripts, out / "executed", parameters, jobs=jobs, say=say)
    say(f"Rendering {len(pages)} {'page' if len(pages) == 1 else 'pages'}")
    return render(pages, out)


def execute_changed(
    scripts: dict[str, Path],
    folder: Path,
    parameters: Mapping[str, object],
    *,
    jobs: int | None = None,
    say: Callable[[str], None] = print,
) -> None:
    """Bring `folder/<chapter>.ipynb` up to date. A failure does not stop the other chapters, whose work is kept."""
    shared = surroundings()
    keys = {name: fingerprint(script, parameters, shared) for name, script in scripts.items()}
    stale = [name for name in scripts if not is_current(folder / f"{name}.ipynb", keys[name])]
    steps = (f"[{step:>{len(str(len(scripts)))}}/{len(scripts)}]" for step in range(1, len(scripts) + 1))
    for name in scripts:
        if name not in stale:
            say(f"{next(steps)} {name}: unchanged")
    if not stale:
        return

    # Experiments take longest, so they start first and the short chapters fill the gaps.
    stale.sort(key=lambda name: "profile" not in declared_parameters(scripts[name]))
    workers = min(jobs or _default_jobs(), len(stale))
    say(f"Executing {len(stale)} of {len(scripts)}, {workers} at a time")
    failures = []
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_set_environment)
    try:
        running = {
            pool.submit(_run, scripts[name], folder / f"{name}.ipynb", dict(parameters), keys[name]): name
            for name in stale
        }
        for future in as_completed(running):
            try:
                outcome = f"{future.result():.0f} s"
            except ChapterError as error:
                outcome = "\n".join(["failed", *getattr(error, "__notes__", [])])
                failures.append(str(error))
            say(f"{next(steps)} {running[future]}: {outcome}")
    except BaseException:
        # On Ctrl-C the workers would otherwise go on to the chapters already queued. Their kernels follow them.
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise ChapterError("; ".join(failures))


def _run(script: Path, notebook: Path, parameters: dict[str, object], key: str) -> float:
    start = time.monotonic()
    stamp = notebook.with_suffix(".key")
    stamp.unlink(missing_ok=True)
    execute(script, notebook, parameters, Path.cwd())
    stamp.write_text(key, encoding="utf-8")
    return time.monotonic() - start


def _set_environment() -> None:
    """Kernels inherit this. One thread also keeps the results from depending on the number of cores."""
    os.environ[FOR_THE_SITE] = "1"
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")


def _default_jobs() -> int:
    """One chapter a core, up to four: each kernel holds its own copy of torch."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)
