"""How a fit's time and memory grow with rows, threads and processes: train_scaling.py [PART...]

Each fit runs in a new process that has just read its table from a file, so its peak memory is its
own. That peak comes from /proc, which needs Linux.
"""

import argparse
import multiprocessing
import pickle
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from workloads import THREADS, make_table, peer, race

MILLION = 1_000_000


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # beyond what the process held before the fit


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def fit_saved(path: str, model: Any, is_weighted: bool, barrier: Any = None) -> Cost:
    with open(path, "rb") as file:
        X, y = pickle.load(file)
    weights = np.linspace(1, 2, len(y)) if is_weighted else None
    if barrier is not None:
        barrier.wait()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, started = resident_bytes("VmRSS"), time.perf_counter()
    model.fit(X, y, sample_weight=weights)
    return Cost(time.perf_counter() - started, resident_bytes("VmHWM") - before)


@contextmanager
def saved(X: Any, y: Any) -> Iterator[str]:
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump((X, y), file, protocol=5)
        file.flush()
        yield file.name


def new_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def cost_of(path: str, model: Any, is_weighted: bool = False) -> Cost:
    with new_processes(1) as pool:
        return pool.submit(fit_saved, path, model, is_weighted).result()


def memory() -> None:
    with saved(*make_table(MILLION, 28)) as path:
        for depth in (6, 8):
            for is_weighted in (False, True):
                cost = cost_of(path, peer("hornbeam", depth, 10), is_weighted)
                print(
                    f"1M x 28, depth {depth}, {'with' if is_weighted else 'no'} weights: "
                    f"{cost.peak_bytes / MILLION:.0f} bytes a row"
                )


def rows() -> None:
    X, y = make_table(5 * MILLION, 28)
    costs = []
    for count in (len(y) // 10, len(y)):
        with saved(X[:count], y[:count]) as path:
            costs.append(cost_of(path, peer("hornbeam", 6, 50)))
        seconds, peak_bytes = costs[-1]
        print(f"{count:,} x 28: {seconds:.2f} s, {peak_bytes / count:.0f} bytes a row")
    time_ratio, memory_ratio = np.divide(costs[1], costs[0])
    print(f"ten times the rows: {time_ratio:.1f}x the time, {memory_ratio:.1f}x the memory")


def threads() -> None:
    X, y = make_table(MILLION, 28)
    counts = sorted({1, 2, THREADS, 8 * THREADS})
    for depth in (6, 8):
        fits = {
            str(count): partial(peer("hornbeam", depth, 50, count).fit, X, y) for count in counts
        }
        seconds = race(fits, laps=3)
        for count, taken in seconds.items():
            speed = seconds["1"] / taken
            print(f"1M x 28, depth {depth}, n_jobs={count}: {taken:.2f} s, {speed:.2f}x one thread")


def processes() -> None:
    """Each of several processes asks for every core."""
    count = 4
    for n_rows, rounds in ((5_000, 1000), (200_000, 200)):
        model = peer("hornbeam", 6, rounds)
        with saved(*make_table(n_rows, 28)) as path, multiprocessing.Manager() as manager:
            alone = cost_of(path, model).seconds
            barrier = manager.Barrier(count)
            with new_processes(count) as pool:
                fits = [pool.submit(fit_saved, path, model, False, barrier) for _ in range(count)]
                together = max(fit.result().seconds for fit in fits)
        print(
            f"{n_rows:,} x 28, {count} processes at once: {together:.2f} s, "
            f"{together / (count * alone):.2f}x the time of one after another"
        )


def sparse_table(power: int) -> tuple[Any, Any]:
    """20 entries a row. With a power above 1, the first columns are the commonest, as words are."""
    random = np.random.default_rng(0)
    n_columns, per_row = 100_000, 20
    indices = (n_columns * random.random(MILLION * per_row) ** power).astype(np.int32)
    offsets = np.arange(0, len(indices) + 1, per_row, dtype=np.int32)
    values = random.random(len(indices), dtype=np.float32)
    X = scipy.sparse.csr_matrix((values, indices, offsets), shape=(MILLION, n_columns))
    X.sum_duplicates()
    effects = random.normal(size=n_columns) * (np.arange(n_columns) < 2000)
    return X, 3 * (X @ effects) + random.logistic(size=MILLION) > 0


def sparse(power: int, library: str) -> None:
    with saved(*sparse_table(power)) as path:
        seconds, peak_bytes = cost_of(path, peer(library, 6, 20))
    print(f"sparse 1M x 100,000, {library}, 20 rounds: {seconds:.1f} s, {peak_bytes / 1e9:.2f} GB")


PARTS = {
    "memory": memory,
    "rows": rows,
    "threads": threads,
    "processes": processes,
    "sparse-even": partial(sparse, 1, "hornbeam"),
    "sparse-skewed": partial(sparse, 4, "hornbeam"),
}
# LightGBM can take more than a quarter of an hour over such a table, so these run only by name.
SLOW_PARTS = {
    "sparse-even-lightgbm": partial(sparse, 1, "lightgbm"),
    "sparse-skewed-lightgbm": partial(sparse, 4, "lightgbm"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS | SLOW_PARTS))
    for part in parser.parse_args().parts or PARTS:
        print(f"-- {part}", flush=True)
        (PARTS | SLOW_PARTS)[part]()
