"""Checks of data that are on the host, and so can be refused before anything is launched.

Each takes None for an array that is elsewhere.
"""

from typing import Any

import numpy as np

from ._errors import exception_of


def _refuse_first(is_bad: Any, message: str) -> None:
    if is_bad.any():
        raise exception_of("JP_ERROR_DATA", message.format(is_bad.argmax()))


def _check_within(begins: Any, ends: Any, n: int) -> None:
    outside = (begins < ends) & ((begins < 0) | (ends > n))
    _refuse_first(outside, f"segment {{}} does not lie within the {n} items")


def check_segments(begins: Any, ends: Any, n: int) -> None:
    if begins is not None and ends is not None:
        _check_within(begins, ends, n)
        order = np.flatnonzero(begins < ends)
        order = order[begins[order].argsort(kind="stable")]
        overlaps = np.zeros(len(begins), bool)
        overlaps[order[1:]] = begins[order[1:]] < ends[order[:-1]]
        _refuse_first(overlaps, "segment {} overlaps another")


def check_offsets(offsets: Any, n: int) -> None:
    if offsets is not None:
        _refuse_first(offsets[1:] < offsets[:-1], "segment {} ends before it begins")
        _check_within(offsets[:-1], offsets[1:], n)


def check_lengths(lengths: Any) -> None:
    if lengths is not None:
        _refuse_first(lengths < 0, "lengths[{}] is negative")


def check_ranges(firsts: Any, lengths: Any, name: str, n: int) -> None:
    check_lengths(lengths)
    if firsts is not None and lengths is not None:
        outside = (lengths > 0) & ((firsts < 0) | (firsts.astype(float) + lengths > n))
        _refuse_first(outside, f"range {{}} does not lie within the {n} items of {name}")
