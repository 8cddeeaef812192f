"""Histograms, with NumPy's bins."""

import math
from typing import Any

import numpy as np

from .. import _types
from .._call import Call, whole_number
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._memory import array_view
from .._operands import Array, Computed, DType, Input, computed
from .._types import F64, I64

_LINSPACE = "i == bins ? upper : T(min(T(T(T(i) * step) + lower), upper))"


def _whole_range(call: Call, items: Items, comm: Comm) -> tuple[Any, Any]:
    if call.is_planned:
        raise TypeError("a Plan for a histogram of even bins needs `range`")
    ends = call.place.temporary(2 * items.item.size)
    if comm:
        comm.calls_left += 1
    call.run(
        "extrema",
        in_=items.view,
        n=items.n,
        n_device=items.n_device,
        min=array_view(items.item, ends),
        max=array_view(items.item, ends.shifted(items.item.size)),
        comm=comm,
    )
    low, high = call.place.read(ends, items.item, 2, "give `range`")
    if low > high:  # the identities, as there are no items
        return 0, 1
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"x reaches from {low} to {high}, which is not finite; give `range`")
    if items.item.kind != "f" or items.item.dtype is None:
        low, high = low.item(), high.item()
    return (low, high) if low != high else (low - 0.5, high + 0.5)


def _linspace(samples: Items, count: int, bounds: Any) -> Computed | None:
    """The edges, if NumPy's differ from those of C's even bins.

    C works in double and rounds to the samples' type. NumPy does the same for Python's numbers, but
    works in the type of its own scalars and does not round.
    """
    typed = [bound for bound in bounds if isinstance(bound, np.floating | np.integer)]
    if not typed or not all(isinstance(bound, int | float | np.generic) for bound in bounds):
        return None
    dtype = np.result_type(*typed)
    dtype = dtype if dtype.kind == "f" else np.dtype(float)
    if dtype.itemsize == 8 and (samples.item.kind != "f" or samples.item is F64):
        return None
    with np.errstate(all="ignore"):
        lower, upper = map(dtype.type, bounds)
        step = (upper - lower) / dtype.type(count)
        if not np.spacing(max(abs(lower), abs(upper))) <= step < np.inf:
            return None  # NumPy refuses bins so narrow, or its edges overflow
    return computed(_LINSPACE, dtype, count + 1, bins=count, step=step, lower=lower, upper=upper)


def _even_bins(call: Call, samples: Items, count: int, bounds: Any, closed: bool) -> dict[str, Any]:
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise TypeError(f"range must be a pair (lower, upper), not {bounds!r}")
    lower, upper = bounds
    if closed and np.isscalar(lower) and np.isscalar(upper) and lower == upper:
        bounds = lower, upper = bounds[0] - 0.5, bounds[1] + 0.5
    if edges := _linspace(samples, count, bounds):
        return {"edges": call.input(edges, "range").view}
    item = F64
    if all(isinstance(bound, int | np.integer) for bound in bounds):
        item = _types.U64 if upper >= 2**63 else I64
    return {"lower": call.value(lower, "range", item), "upper": call.value(upper, "range", item)}


@primitive
def histogram(
    x: Input,
    bins: int | Input = 10,
    range: tuple[Any, Any] | None = None,
    *,
    weights: Input = None,
    closed: bool = True,
    dtype: DType = None,
    comm: Comm = None,
    out: Array = None,
) -> Array:
    """The counts in `bins` even bins of `range`, or between the edges that `bins` holds.

    As in NumPy, and unlike in C, the last bin holds its upper end unless `closed` is false. The
    range is by default that of the samples, which takes a pass and a wait. Counts are int64 by
    default. With `weights`, of the shape of x, each bin gets their sum instead, as in reduce.
    """
    is_even = isinstance(bins, int | float | np.number)
    if not is_even and range is not None:
        raise TypeError("range has no meaning when bins holds edges")
    with Call({}, (x, weights), (out,)) as call:
        items = call.input(x, "x")
        weighed = None if weights is None else call.beside(items, weights, "weights")
        if _types.is_time(items.item):
            raise TypeError(f"x has dtype {items.item.name}; count its units, x.astype(np.int64)")
        edges = None if is_even else call.vector(bins, "bins")
        count = max(0, edges.n - 1) if edges else whole_number(bins, "bins")
        if not 0 < count <= 2**28:
            raise ValueError(f"bins gives {count} bins; there must be from 1 to 2^28")
        if edges:
            layout = {"edges": edges.view}
        else:
            bounds = _whole_range(call, items, comm) if range is None else range
            layout = _even_bins(call, items, count, bounds, closed)
        if weighed is None:
            result = call.positions(out, "out", (count,), dtype)
        else:
            sums = call.place.library.sum_type(weighed.item)
            result = call.output(out, "out", (count,), sums, dtype)
        call.run(
            "histogram",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            bins=count,
            closed=closed,
            weights=weighed and weighed.view,
            comm=comm,
            **layout,
        )
        return call.result(result)
