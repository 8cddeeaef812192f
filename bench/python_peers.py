#!/usr/bin/env python3
"""Time the Python package on a GPU beside PyTorch, CuPy and, if installed, cuda.compute."""

import argparse
import importlib.util
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import cupy
import jitprim
import torch

Work = Callable[[], Any]

FIRST_CALL = """
import time, cupy, numpy, {module}
x, out = cupy.ones(1 << 20, "int32"), cupy.zeros(1, "int32")
cupy.cuda.Device().synchronize()
start = time.perf_counter()
{call}
assert out.item() == 1 << 20
print(time.perf_counter() - start)
"""
FIRST_CALLS = {
    "a string": ("jitprim", "jitprim.reduce(x, 'b + a', out=out)"),
    "a lambda": ("jitprim", "jitprim.reduce(x, lambda a, b: a + b if a else b, out=out)"),
    "cuda.compute": (
        "cuda.compute",
        "cuda.compute.reduce_into(d_in=x, d_out=out, op=cuda.compute.OpKind.PLUS, "
        "num_items=len(x), h_init=numpy.zeros(1, 'int32'))",
    ),
}


def device_microseconds(work: Work, flush: Any) -> float:
    """The median of 10 runs, each after a flush of the L2 cache."""
    work()
    pairs = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(10)]
    for start, stop in pairs:
        flush.zero_()
        start.record()
        work()
        stop.record()
    torch.cuda.synchronize()
    return float(statistics.median(1000 * start.elapsed_time(stop) for start, stop in pairs))


def host_microseconds(works: Sequence[Work]) -> list[float]:
    """Of one call in a batch of 100, at the median of 60 batches.

    The works take turns, so that the host's changes of speed fall on all alike.
    """
    batches: list[list[float]] = [[] for _ in works]
    for _ in range(60):
        for work, times in zip(works, batches, strict=True):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(100):
                work()
            times.append((time.perf_counter() - start) / 100 * 1e6)
    return [statistics.median(times) for times in batches]


def compare_throughput(log2_n: int) -> None:
    x = torch.rand(1 << log2_n, device="cuda")
    y, flush = cupy.asarray(x), torch.empty(1 << 27, dtype=torch.uint8, device="cuda")
    rows: dict[str, tuple[Work, Work, Work]] = {
        "sort": (lambda: jitprim.sort(x), lambda: torch.sort(x), lambda: cupy.sort(y)),
        "cumsum": (lambda: jitprim.scan(x), lambda: torch.cumsum(x, 0), lambda: cupy.cumsum(y)),
        "top 100": (
            lambda: jitprim.top_k(x, 100),
            lambda: torch.topk(x, 100),
            lambda: cupy.argsort(y)[-100:],
        ),
        "histogram": (
            lambda: jitprim.histogram(x, 256, (0, 1)),
            lambda: torch.histc(x, 256, 0, 1),
            lambda: cupy.histogram(y, 256, (0, 1)),
        ),
    }
    print(f"2^{log2_n} float32, device time in us: jitprim, PyTorch, CuPy")
    for name, works in rows.items():
        print(f"  {name:10}", *(f"{device_microseconds(work, flush):9.0f}" for work in works))


def compare_warm_calls() -> None:
    x, scale = torch.rand(1000, device="cuda"), 1.0
    y, total, running = cupy.asarray(x), x.sum(), x.cumsum(0)
    where, best = x.argmax(), tuple(x.topk(10))
    parts = itertools.cycle([torch.rand(n, device="cuda") for n in range(1001, 4000)])
    rows: dict[str, tuple[Work, ...]] = {
        "sum": (
            lambda: jitprim.reduce(x),
            lambda: torch.sum(x),
            lambda: jitprim.reduce(x, out=total),
            lambda: torch.sum(x, 0, out=total),
        ),
        "scan": (
            lambda: jitprim.scan(x),
            lambda: torch.cumsum(x, 0),
            lambda: jitprim.scan(x, out=running),
            lambda: torch.cumsum(x, 0, out=running),
        ),
        "argmax": (
            lambda: jitprim.argmax(x),
            lambda: torch.argmax(x),
            lambda: jitprim.argmax(x, out=where),
            lambda: torch.argmax(x, out=where),
        ),
        "top 10": (
            lambda: jitprim.top_k(x, 10),
            lambda: torch.topk(x, 10),
            lambda: jitprim.top_k(x, 10, out=best),
            lambda: torch.topk(x, 10, out=best),
        ),
        "sort": (lambda: jitprim.sort(x), lambda: torch.sort(x)),
        "scan of a CuPy array": (lambda: jitprim.scan(y), lambda: cupy.cumsum(y)),
        "scan by a string": (lambda: jitprim.scan(x, "b + a"),),
        "scan by a string with a binding": (lambda: jitprim.scan(x, "a + b * k", k=scale),),
        "scan by a lambda with a capture": (lambda: jitprim.scan(x, lambda a, b: a + b * scale),),
        "scan of a length not seen lately": (lambda: jitprim.scan(next(parts)),),
    }
    print("warm call of 1000 float32, host time in us: jitprim, its peer, and both with out=")
    times = iter(host_microseconds([work for works in rows.values() for work in works]))
    for name, works in rows.items():
        print(f"  {name:32}", *(f"{next(times):6.1f}" for _ in works))


def compare_first_calls() -> None:
    print("first reduce of a process, in s: with an empty cache, and again")
    for name, (module, call) in FIRST_CALLS.items():
        if not importlib.util.find_spec(module):
            print(f"  {name:14} skipped: not installed")
            continue
        command = [sys.executable, "-c", FIRST_CALL.format(module=module, call=call)]
        with tempfile.TemporaryDirectory() as cache:
            settings = {**os.environ, "JITPRIM_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache}
            times = [float(subprocess.check_output(command, env=settings)) for _ in range(2)]
        print(f"  {name:14} {times[0]:7.3f} {times[1]:7.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2-n", type=int, default=26)
    parts: dict[str, Callable[[int], None]] = {
        "warm": lambda _: compare_warm_calls(),
        "throughput": compare_throughput,
        "first": lambda _: compare_first_calls(),
    }
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    print(torch.cuda.get_device_name())
    for part in options.only:
        parts[part](options.log2_n)


if __name__ == "__main__":
    main()
