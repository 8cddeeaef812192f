#!/usr/bin/env python3
"""Time sums and scans along the middle axis of many shapes, beside PyTorch, as a Markdown table."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial

import jitprim
import torch

ITEMS = 1 << 26
# The bytes that a read and a copy move in a microsecond.
BANDWIDTHS = {"H100": (3.12e6, 3.03e6), "H200": (4.63e6, 4.30e6)}

# (outer, length, inner), where 0 takes the rest of the items.
SHAPES = (
    (1, 0, 3),
    (1, 0, 16),
    (1, 0, 128),
    (1, 0, 1001),
    (1, 0, 8192),
    (1, 100, 0),
    (1, 16, 0),
    (1, 3, 0),
    (16, 0, 1024),
    (0, 197, 768),
    (0, 64, 64),
    (0, 300, 3),
    (0, 49, 5),
    (0, 16, 2),
    (0, 7, 1001),
    (0, 2, 3),
    (0, 4096, 1),
)


def microseconds(work: Callable[[], object], flush: torch.Tensor) -> float:
    """The median of 9 runs, each after a read that clears the L2 cache. A slow call gets one."""
    times: list[float] = []
    while len(times) < 9 and not (times and times[-1] > 50_000):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        flush.sum()
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(1000 * start.elapsed_time(stop))
    return statistics.median(times)


def row(shape: tuple[int, int, int], dtype: torch.dtype, gpu: str, flush: torch.Tensor) -> str:
    read, copy = BANDWIDTHS[gpu]
    x = torch.randint(-1, 2, shape, device="cuda", dtype=dtype)
    sums, scans = jitprim.reduce(x, axis=1), jitprim.scan(x, axis=1)
    exact = x.sum(1, dtype=torch.float32).to(dtype)
    if not (torch.equal(sums, exact) and torch.equal(scans[:, -1], exact)):
        raise SystemExit(f"wrong result for {shape} of {dtype}")
    cells = [" x ".join(map(str, shape))]
    for floor, ours, theirs in (
        (
            (x.nbytes + sums.nbytes) / read,
            partial(jitprim.reduce, x, axis=1, out=sums),
            partial(torch.sum, x, 1, out=sums),
        ),
        (
            2 * x.nbytes / copy,
            partial(jitprim.scan, x, axis=1, out=scans),
            partial(torch.cumsum, x, 1, out=scans),
        ),
    ):
        time = microseconds(ours, flush)
        cells += [f"{time:.0f}", f"{time / floor:.2f}", f"{microseconds(theirs, flush):,.0f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dtypes", nargs="*", default=["float32", "bfloat16"])
    parser.add_argument("--floors", choices=BANDWIDTHS, default="H100", help="whose to divide by")
    options = parser.parse_args()
    flush = torch.zeros(1 << 27, dtype=torch.float32, device="cuda")
    for name in options.dtypes:
        print(f"\n| {name} | sum | over floor | PyTorch | scan | over floor | PyTorch |")
        print("|---" + "|--:" * 6 + "|")
        for outer, length, inner in SHAPES:
            rest = ITEMS // ((outer or 1) * (length or 1) * (inner or 1))
            shape = (outer or rest, length or rest, inner or rest)
            print(row(shape, getattr(torch, name), options.floors, flush), flush=True)


if __name__ == "__main__":
    main()
