"""Reductions, scans, histograms and the sparse product."""

import functools
from typing import Any, NamedTuple

from .. import _types
from .._accumulate import acc_or_binding, commutes, fold, lacks_start
from .._axes import Axes, Axis, across, along
from .._call import Call, is_ragged
from .._coding import _fieldwise
from .._coding._code import CCode
from .._coding._functions import EQUAL, LESS, OPERATOR
from .._coding._operators import BUILT_IN
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._memory import array_view, value_view
from .._operands import Array, DType, Input, Segments, Source, is_function, outputs
from .._types import U8, ItemType


@primitive
def reduce(
    x: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    acc: DType = None,
    segments: Segments = None,
    portable: bool = False,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """init op x[0] op x[1] op ..., over the axes in row-major order, or for each segment.

    `init` is one item, or an array that broadcasts to the result. `dtype` is by default what a
    function gives, or else that of x; but sums and products widen integers as x's library does.
    `acc` is the type in which the fold is computed.
    """
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    with Call(bindings, (x,), (out,)) as call:
        items = call.input(x, "x")
        lanes = across(call, items, axis, segments, commutes=commutes(op), keeps_layout=portable)
        output = out, "out", lanes.reduced(keepdims)
        result, how = fold(call, items, op, init, dtype, acc, output, lanes)
        if lacks_start(how) and lanes.length == 0 and result.n and not comm:
            raise ValueError("x is empty and your operator has no identity, so give `init`")
        call.run(
            "reduce",
            in_=items.view,
            out=lanes.arrange(result).view,
            n=items.n,
            n_device=items.n_device,
            segments=lanes.segments,
            portable=portable,
            require_results=lacks_start(how) and out is None,
            comm=comm,
            **how,
        )
        return call.result(result)


@primitive
def scan(
    x: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    axis: Axis = None,
    acc: DType = None,
    exclusive: bool = False,
    reverse: bool = False,
    segments: Segments = None,
    keys: Input = None,
    equal: Source | None = None,
    total: Array = None,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The running fold along an axis, or of the flattened items. With `reverse` it runs backwards.

    It restarts at each segment, or at each run of equal `keys`. `total` gets what reduce would
    give, and `init`, `dtype` and `acc` are as there.
    """
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    with Call(bindings, (x,), (out, total)) as call:
        items = call.input(x, "x")
        runs = None if keys is None else call.beside(items, keys, "keys")
        lanes = along(call, items, axis, segments)
        if runs and lanes.segments and segments is None:
            raise ValueError(
                f"`keys` runs through all of shape {items.shape}, so it needs axis=None"
            )
        result, how = fold(call, items, op, init, dtype, acc, (out, "out", lanes.shape), lanes)
        totals = None if total is None else call.output(total, "total", lanes.kept, result.item)
        if totals and result.item.form:
            totals.see_as(result.seen)
        if out is None and is_ragged(segments):
            call.blank(result)
        call.run(
            "scan",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            segments=lanes.segments,
            keys=runs and runs.view,
            equal=(runs or equal is not None) and call.code(equal, EQUAL, ((runs or items).item,)),
            total=totals and totals.view,
            exclusive=exclusive,
            reverse=reverse,
            comm=comm,
            **how,
        )
        return call.result(result)


class Extrema(NamedTuple):
    min: Array
    min_index: Array
    max: Array
    max_index: Array


def _orders(item: ItemType, less: Source | None, fields: list[str]) -> list[tuple[Any, list[str]]]:
    """Each pass's comparator and outputs. NaT is both the least time and the greatest."""
    if less is not None or not (item.form or _types.is_time(item)):
        return [(less, fields)]
    own = _fieldwise.comparator(_fieldwise.Key(*each) for each in _types.scalars_of(item))
    if item.form:
        return [(own, fields)]
    ends = {"min": "a < b", "max": own}
    passes = [(ends[end], [field for field in fields if field.startswith(end)]) for end in ends]
    return [each for each in passes if each[1]]


def _extrema(
    wanted: dict[str, Array],
    x: Input,
    less: Source | None,
    where: tuple[Axes, bool, Segments, Comm],
    last_max: bool,
    bindings: dict[str, Any],
) -> list[Array]:
    axis, keepdims, segments, comm = where
    with Call(bindings, (x,), tuple(wanted.values())) as call:
        items = call.input(x, "x")
        lanes = across(call, items, axis, segments)
        shape = lanes.reduced(keepdims)
        results = {
            field: call.positions(out, "out", shape)
            if "index" in field
            else call.output_like(out, "out", items, shape)
            for field, out in wanted.items()
        }
        makes_items = any(field in wanted and wanted[field] is None for field in ("min", "max"))
        passes = _orders(items.item, less, list(wanted))
        if comm:
            comm.calls_left = len(passes)
        for order, fields in passes:
            call.run(
                "extrema",
                in_=items.view,
                n=items.n,
                n_device=items.n_device,
                segments=lanes.segments,
                less=call.code(order, LESS, (items.item,)),
                last_max=last_max,
                require_results=order is not None and makes_items,
                comm=comm,
                **{field: lanes.arrange(results[field]).view for field in fields},
            )
        return [call.result(result) for result in results.values()]


@primitive
def extrema(
    x: Input,
    less: Source | None = None,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    segments: Segments = None,
    last_max: bool = False,
    comm: Comm = None,
    out: Extrema | None = None,
    **bindings: Any,
) -> Extrema:
    """The least and the greatest item and their positions, in one pass.

    Positions count through the axes in row-major order, or from the start of the segment.
    With no items the positions are -1, and with `less` that is a DataError unless `out` is given.
    """
    wanted = dict(zip(Extrema._fields, outputs(out, 4), strict=True))
    where = axis, keepdims, segments, comm
    return Extrema(*_extrema(wanted, x, less, where, last_max, bindings))


@primitive
def argmin(
    x: Input,
    less: Source | None = None,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    segments: Segments = None,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The position of the first least item, or -1."""
    where = axis, keepdims, segments, comm
    return _extrema({"min_index": out}, x, less, where, False, bindings)[0]


@primitive
def argmax(
    x: Input,
    less: Source | None = None,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    segments: Segments = None,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The position of the first greatest item, or -1."""
    where = axis, keepdims, segments, comm
    return _extrema({"max_index": out}, x, less, where, False, bindings)[0]


def _require_entries(call: Call, entries: Items, listed: Any, rows: int) -> None:
    """Makes a row with no entries bad data, by a fold of each that reads nothing."""
    call.place.run(
        "reduce",
        {
            "in_": value_view(U8, b"\0"),
            "out": array_view(U8, call.place.temporary(rows)),
            "n": entries.n,
            "n_device": entries.n_device,
            "segments": listed,
            "op": call.code("a", OPERATOR, ()),
            "require_results": True,
        },
    )


def _semiring(
    call: Call, op: Source, multiply: Source, seen: tuple[ItemType, ...], acc: ItemType | None
) -> dict[str, Any]:
    """`seen` are the types of the values, of x and of the result."""
    if not acc and (is_function(op) or is_function(multiply)):
        acc = _types.accumulator(functools.reduce(_types.joined, seen))

    def code(source: Source, operands: tuple[ItemType, ...]) -> CCode:
        if not (acc and is_function(source)):
            return call.operator(source, (*seen, acc) if acc else seen)
        types = tuple(item if item.kind == "V" else acc for item in operands)
        return call.function_operator(source, call.translated(source, OPERATOR, types, acc))

    codes = {"op": code(op, (acc or seen[2],) * 2), "multiply": code(multiply, seen[:2])}
    return {"acc": acc and acc.c_type, **codes}


@primitive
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
    acc: DType = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """alpha A x + beta y over any semiring, for A in CSR form: data, indices and indptr."""
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    with Call(bindings, (values, indices, x), (out,)) as call:
        entries, vector = call.input(values, "values"), call.vector(x, "x")
        columns = call.beside(entries, indices, "indices")
        listed, shape = call.segments(segments, entries.n)
        factors = (entries.item, vector.item)
        usual = _types.promote(*factors)
        if is_function(multiply) and out is None and dtype is None and usual.kind != "V":
            usual = call.translated(multiply, OPERATOR, factors)[0].item
        result = call.output(out, "out", shape, usual, dtype)
        how = _semiring(call, op, multiply, (*factors, result.item), _types.of_acc(acc))
        lacks_terms = y is None and how["op"] not in BUILT_IN
        if out is None and lacks_terms and call.may_be_empty(entries, segments):
            _require_entries(call, entries, listed, result.n)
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
            y=y is not None and call.whole(y, "y", shape or (1,)).view,
            **how,
        )
        return call.result(result)
