"""Reductions, scans, histograms and the sparse product."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _runtime, _types
from ._call import BUILT_IN, Call, is_ragged, whole_number
from ._operands import Array, DType, Input, Segments, Source, outputs
from ._types import F64, I64


def reduce(
    x: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    segments: Segments = None,
    portable: bool = False,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """init op x[0] op x[1] op ..., or that for each segment. `dtype` is by default that of x."""
    with Call(bindings, x, out) as call:
        items = call.input(x, "x")
        listed, shape = call.segments(segments, items.n)
        result = call.output(out, "out", shape, items.item, dtype)
        code = call.operator(op, (items.item, result.item))
        if init is None and code not in BUILT_IN:
            if not (items.n or shape):
                raise ValueError("x is empty and your operator has no identity, so give `init`")
            if out is None and call.may_be_empty(items, segments):
                call.blank(result)
        call.run(
            "reduce",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            segments=listed,
            op=code,
            init=call.value(init, "init", result.item),
            portable=portable,
        )
        return call.result(result)


def scan(
    x: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    exclusive: bool = False,
    segments: Segments = None,
    keys: Input = None,
    equal: Source | None = None,
    total: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The running fold, which restarts at each segment or at each run of equal `keys`.

    `total` is an array that gets the fold of all, or of each segment.
    """
    with Call(bindings, x, out) as call:
        items = call.input(x, "x")
        listed, shape = call.segments(segments, items.n)
        result = call.output(out, "out", (items.n,), items.item, dtype)
        runs = None if keys is None else call.beside(items, keys, "keys")
        if out is None and is_ragged(segments):
            call.blank(result)
        call.run(
            "scan",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            segments=listed,
            keys=runs and runs.view,
            equal=equal is not None and call.code(equal, ((runs or items).item,)),
            op=call.operator(op, (items.item, result.item)),
            init=call.value(init, "init", result.item),
            total=total is not None and call.output(total, "total", shape, result.item).view,
            exclusive=exclusive,
        )
        return call.result(result)


class Extrema(NamedTuple):
    min: Array
    min_index: Array
    max: Array
    max_index: Array


def _extrema(
    wanted: dict[str, Array], x: Input, less: Any, segments: Any, last: bool, bindings: Any
) -> list[Array]:
    with Call(bindings, x, *wanted.values()) as call:
        items = call.input(x, "x")
        listed, shape = call.segments(segments, items.n)
        results = {
            field: call.output(out, "out", shape, I64)
            if "index" in field
            else call.output_like(out, "out", items, shape)
            for field, out in wanted.items()
        }
        if less is not None and call.may_be_empty(items, segments):
            for field in ("min", "max"):
                if field in wanted and wanted[field] is None:
                    call.blank(results[field])
        call.run(
            "extrema",
            in_=items.view,
            n=items.n,
            n_device=items.n_device,
            segments=listed,
            less=call.code(less, (items.item,)),
            last_max=last,
            **{field: result.view for field, result in results.items()},
        )
        return [call.result(result) for result in results.values()]


def extrema(
    x: Input,
    less: Source | None = None,
    *,
    segments: Segments = None,
    last_max: bool = False,
    out: Extrema | None = None,
    **bindings: Any,
) -> Extrema:
    """The least and the greatest item and their positions, in one pass. With none, those are -1."""
    wanted = dict(zip(Extrema._fields, outputs(out, 4), strict=True))
    return Extrema(*_extrema(wanted, x, less, segments, last_max, bindings))


def argmin(
    x: Input,
    less: Source | None = None,
    *,
    segments: Segments = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The position of the first least item, or -1."""
    return _extrema({"min_index": out}, x, less, segments, False, bindings)[0]


def argmax(
    x: Input,
    less: Source | None = None,
    *,
    segments: Segments = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The position of the first greatest item, or -1."""
    return _extrema({"max_index": out}, x, less, segments, False, bindings)[0]


def _whole_range(x: Input) -> tuple[Any, Any]:
    """As NumPy chooses it."""
    ends = extrema(x)
    if _runtime.thread.prepared is not None:
        raise TypeError("a Plan for a histogram of even bins needs `range`")
    if ends.min_index.item() < 0:
        return 0, 1
    low, high = ends.min.item(), ends.max.item()
    return (low, high) if low != high else (low - 0.5, high + 0.5)


def _bounds(call: Call, bounds: Any) -> dict[str, Any]:
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise TypeError(f"range must be a pair (lower, upper), not {bounds!r}")
    item = F64
    if all(isinstance(bound, int | np.integer) for bound in bounds):
        item = _types.U64 if bounds[1] >= 2**63 else I64
    return {end: call.value(bounds[k], "range", item) for k, end in enumerate(("lower", "upper"))}


def histogram(
    x: Input,
    bins: int | Input = 10,
    range: tuple[Any, Any] | None = None,
    *,
    closed: bool = True,
    dtype: DType = None,
    out: Array = None,
) -> Array:
    """The counts in `bins` even bins of `range`, or between the edges that `bins` holds.

    As in NumPy, and unlike in C, the last bin holds its upper end unless `closed` is false. The
    range is by default that of the samples, which takes a pass and a wait. Counts are int64 by
    default.
    """
    is_even = isinstance(bins, int | float | np.number)
    if is_even and range is None:
        range = _whole_range(x)
    with Call({}, x, out) as call:
        items = call.input(x, "x")
        if is_even:
            count, layout = whole_number(bins, "bins"), _bounds(call, range)
        elif range is not None:
            raise TypeError("range has no meaning when bins holds edges")
        else:
            edges = call.whole(bins, "bins")
            count, layout = max(0, edges.n - 1), {"edges": edges.view}
        if not 0 < count <= 2**28:
            raise ValueError(f"bins gives {count} bins; there must be from 1 to 2^28")
        result = call.output(out, "out", (count,), I64, dtype)
        call.run(
            "histogram",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            bins=count,
            closed=closed,
            **layout,
        )
        return call.result(result)


def spmv(
    values: Input,
    indices: Input,
    segments: Segments,
    x: Input,
    *,
    alpha: Any = None,
    beta: Any = None,
    y: Input = None,
    op: Source = "a + b",
    multiply: Source = "a * b",
    dtype: DType = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """alpha A x + beta y over any semiring, for A in CSR form: data, indices and indptr."""
    with Call(bindings, values, indices, x, out) as call:
        entries, vector = call.input(values, "values"), call.whole(x, "x")
        columns = call.beside(entries, indices, "indices")
        listed, shape = call.segments(segments, entries.n)
        result = call.output(out, "out", shape, _types.promote(entries.item, vector.item), dtype)
        seen = (entries.item, vector.item, result.item)
        code = call.operator(op, seen)
        lacks_terms = y is None and code not in BUILT_IN
        if out is None and lacks_terms and call.may_be_empty(entries, segments):
            call.blank(result)
        call.run(
            "spmv",
            values=entries.view,
            indices=columns.view,
            n=entries.n,
            n_device=entries.n_device,
            segments=listed,
            x=vector.view,
            columns=vector.n,
            out=result.view,
            alpha=call.value(alpha, "alpha", result.item),
            beta=call.value(beta, "beta", result.item),
            y=y is not None and call.whole(y, "y", math.prod(shape)).view,
            op=code,
            multiply=call.operator(multiply, seen),
        )
        return call.result(result)
