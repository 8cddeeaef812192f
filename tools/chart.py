#!/usr/bin/env python3
"""Draw docs/performance.svg from bench/results/GPU.csv, for the cases in GPU-floors.csv."""

import argparse
import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
TOP, ROW, WIDTH = 48, 16, 860
RATIO_AT, PER_DOUBLING, SHARE_AT, SHARE_WIDTH = 240, 44, 640, 170
AHEAD, BEHIND, SHARE, GRID = "#2a7f62", "#c0392b", "#5b7db1", "#ddd"


class Row(NamedTuple):
    case: str
    ratio: float  # the peer's time over ours
    share: float | None  # the floor over our time


def read(path: Path) -> dict[tuple[str, str], dict[str, str]]:
    with path.open(newline="") as file:
        return {(line["case"], line["log2_n"]): line for line in csv.DictReader(file)}


def rows_of(gpu: str) -> Iterator[Row]:
    times = read(ROOT / f"bench/results/{gpu}.csv")
    for key, line in read(ROOT / f"bench/results/{gpu}-floors.csv").items():
        if key in times:
            ours, floor = float(times[key]["jitprim_us"]), line["floor_us"]
            ratio = float(times[key]["peer_us"]) / ours
            yield Row(key[0], ratio, float(floor) / ours if floor else None)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(start: float, end: float, y: int, colour: str, label: str) -> str:
    left, right = sorted((start, end))
    box = f'x="{left:.1f}" y="{y + 2}" width="{right - left:.1f}" height="{ROW - 4}"'
    return f'<rect {box} fill="{colour}"/>' + text(right + 4, y + 12, label)


def tick(x: float, label: str, bottom: int) -> str:
    line = f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{GRID}"/>'
    return line + text(x, TOP - 8, label, "middle")


def draw(rows: list[Row]) -> Iterator[str]:
    bottom = TOP + ROW * len(rows)
    size = f'width="{WIDTH}" height="{bottom + 8}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    yield f'<rect {size} fill="white"/>'
    yield text(RATIO_AT, 18, "Times as fast as CUB") + text(
        SHARE_AT, 18, "Share of the memory limit"
    )
    yield from (tick(RATIO_AT + k * PER_DOUBLING, str(2**k), bottom) for k in range(9))
    yield from (tick(SHARE_AT + k * SHARE_WIDTH / 2, f"{50 * k}%", bottom) for k in range(3))
    for k, row in enumerate(rows):
        y, end = TOP + k * ROW, RATIO_AT + math.log2(row.ratio) * PER_DOUBLING
        yield text(RATIO_AT - 24, y + 12, row.case, "end")
        yield bar(RATIO_AT, end, y, AHEAD if row.ratio >= 1 else BEHIND, f"{row.ratio:.2f}")
        if row.share:
            yield bar(SHARE_AT, SHARE_AT + row.share * SHARE_WIDTH, y, SHARE, f"{row.share:.0%}")
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", nargs="?", default="h100")
    rows = list(rows_of(parser.parse_args().gpu))
    (ROOT / "docs/performance.svg").write_text("\n".join(draw(rows)) + "\n")


if __name__ == "__main__":
    main()
