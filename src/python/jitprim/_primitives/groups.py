"""Folds and groups of keys in any order. Floats get the same bits on every run."""

import math
from typing import Any

from .._accumulate import acc_or_binding, fold, lacks_start, values_beside
from .._axes import Lanes
from .._call import Call, whole_number
from .._coding._bindings import SCALARS
from .._coding._functions import PREDICATE
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._memory import Shape
from .._operands import Array, Computed, DType, Head, Input, Pair, Source, outputs
from .order import Fields, order_args


def _rows(call: Call, indices: Items, values: Input, sets_type: bool) -> tuple[Items, Shape]:
    """The values, and the shape of those that go with one index."""
    has_no_shape = isinstance(values, Computed) and not isinstance(values.n, tuple)
    if has_no_shape or isinstance(values, (*SCALARS, Head)):
        return values_beside(call, indices, values, sets_type), ()
    items, rank = call.input(values, "values"), len(indices.shape)
    if items.shape[:rank] != indices.shape:
        raise ValueError(
            f"values has shape {items.shape}; it must start with that of indices, {indices.shape}"
        )
    return items, items.shape[rank:]


@primitive
def reduce_by_index(
    indices: Input,
    values: Input,
    size: int,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    acc: DType = None,
    drop_outside: bool = False,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """For each j below `size`, the fold of the values whose index is j, as in reduce.

    `values` is a number, or has the shape of `indices`; any further dimensions are also the
    result's. `init` is one item or an array that broadcasts to the result, and may be `out`. An
    index outside [0, size) is bad data, unless `drop_outside` is true.
    """
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    with Call(bindings, (indices, values), (out,)) as call:
        by = call.input(indices, "indices")
        items, row = _rows(call, by, values, dtype is None and out is None)
        shape = (whole_number(size, "size"), *row)
        each_result = Lanes({"count": math.prod(shape)}, shape, (), shape, None)
        result, how = fold(call, items, op, init, dtype, acc, (out, "out", shape), each_result)
        width = math.prod(row)
        call.run(
            "reduce_by_index",
            indices=by.view,
            values=items.view,
            out=result.view,
            n=by.n if width else 0,
            n_device=by.n_device,
            bins=shape[0] if width else 0,
            width=width,
            drop_outside=drop_outside,
            require_results=lacks_start(how) and out is None,
            **how,
        )
        return call.result(result)


def _group(call: Call, keys: Items, keep: Source | None, counter: Items, **fields: Any) -> None:
    call.run(
        "group_by",
        keys=keys.view,
        n=keys.n,
        n_device=keys.n_device,
        keep=call.code(keep, PREDICATE, (keys.item,), keys.shape),
        count=counter.view,
        **fields,
    )


@primitive
def group_by(
    keys: Input,
    values: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    acc: DType = None,
    keep: Source | None = None,
    less: Source | None = None,
    descending: bool = False,
    order: Fields = None,
    unordered: bool = False,
    comm: Comm = None,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The distinct keys in the order of sort, and the fold of each one's values, as in reduce.

    `values` may be one number. Keys that tie are one group, whose key is its first. Only items for
    which `keep`, a predicate of the key x and i, holds take part. With `unordered` the groups may
    come in any order. `count` is as in select.
    """
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    out = outputs(out)
    with Call(bindings, (keys, values), (*out, count)) as call:
        labels, counter = call.input(keys, "keys"), call.counter(count)
        items = values_beside(call, labels, values, dtype is None and out[1] is None)
        distinct = call.output_like(out[0], "out[0]", labels)
        folds, how = fold(call, items, op, init, dtype, acc, (out[1], "out[1]", (labels.n,)))
        views = {"keys_out": distinct.view, "values": items.view, "values_out": folds.view}
        how |= order_args(call, labels, descending, less, order)
        _group(call, labels, keep, counter, unordered=unordered, comm=comm, **views, **how)
        return tuple(call.trimmed(count, counter, distinct, folds))


@primitive
def factorize(
    keys: Input,
    less: Source | None = None,
    *,
    keep: Source | None = None,
    descending: bool = False,
    order: Fields = None,
    unordered: bool = False,
    comm: Comm = None,
    count: Array = None,
    out: tuple[Array, Array, Array] | None = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The number of each item's group, or -1 if it is not kept; the groups' keys; and their sizes.

    The groups are those of group_by.
    """
    given = outputs(out, 3)
    with Call(bindings, (keys,), (*given, count)) as call:
        labels, counter = call.input(keys, "keys"), call.counter(count)
        groups = call.positions(given[0], "out[0]", labels.shape)
        distinct = call.output_like(given[1], "out[1]", labels)
        sizes = call.positions(given[2], "out[2]", (labels.n,))
        if given[0] is None and labels.n_device:
            call.blank(groups, 255)
        views = {"groups": groups.view, "keys_out": distinct.view, "counts": sizes.view}
        how = order_args(call, labels, descending, less, order)
        _group(call, labels, keep, counter, unordered=unordered, comm=comm, **views, **how)
        return call.result(groups), *call.trimmed(count, counter, distinct, sizes)
