"""The first k items that a sort would give."""

from typing import Any

from .._axes import Axis, along
from .._call import Call, is_ragged, whole_number
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._operands import Array, Input, Pair, Segments, Source, outputs
from .order import Fields, order_args


def _may_be_short(call: Call, keys: Items, segments: Segments, k: int) -> bool:
    if keys.n_device or is_ragged(segments):
        return True
    if segments is None:
        return False
    return call.is_planned or (keys.n % int(segments) or int(segments)) < k


def _top_k(
    call: Call,
    keys: Items,
    values: Items | None,
    k: int,
    less: Source | None,
    descending: bool | None,
    unordered: bool,
    order: Fields,
    where: tuple[Axis, Segments, Comm],
    out: tuple[Array, ...],
) -> tuple[Array, Array]:
    """The keys, and their values or with none their positions."""
    if descending is None:
        descending = less is None and order is None
    axis, segments, comm = where
    k = whole_number(k, "k")
    lanes = along(call, keys, axis, segments)
    if lanes.length is not None:
        k = min(k, comm.total(call.place, lanes.length) if comm else lanes.length)
    first = call.output_like(out[0], "out[0]", keys, lanes.resized(k))
    if values:
        second = call.output_like(out[1], "out[1]", values, lanes.resized(k))
    else:
        second = call.positions(out[1], "out[1]", lanes.resized(k))
    if _may_be_short(call, keys, segments, k):
        if out[0] is None:
            call.blank(first)
        if out[1] is None and values:
            call.blank(second)
    call.run(
        "top_k",
        keys=keys.view,
        keys_out=first.view,
        values=values and values.view,
        values_out=values and second.view,
        indices=not values and second.view,
        n=keys.n,
        n_device=keys.n_device,
        k=k,
        segments=lanes.segments,
        unordered=unordered,
        comm=comm,
        **order_args(call, keys, descending, less, order),
    )
    return call.result(first), call.result(second)


@primitive
def top_k(
    x: Input,
    k: int,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    descending: bool | None = None,
    unordered: bool = False,
    order: Fields = None,
    segments: Segments = None,
    comm: Comm = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, Array]:
    """The first k items that sort would give, and their positions; with `unordered`, in any order.

    With neither `less` nor `order`, `descending` is by default true, so they are the greatest.
    There are fewer if the axis is shorter. With segments both have a row for each, and the
    positions that a short segment cannot fill are -1.
    """
    out = outputs(out)
    with Call(bindings, (x,), out) as call:
        keys = call.input(x, "x")
        where = axis, segments, comm
        return _top_k(call, keys, None, k, less, descending, unordered, order, where, out)


@primitive
def top_k_by_key(
    keys: Input,
    values: Input,
    k: int,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    descending: bool | None = None,
    unordered: bool = False,
    order: Fields = None,
    segments: Segments = None,
    comm: Comm = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, Array]:
    """The keys that top_k would give, and the values beside them."""
    out = outputs(out)
    with Call(bindings, (keys, values), out) as call:
        by = call.input(keys, "keys")
        items = call.beside(by, values, "values")
        where = axis, segments, comm
        return _top_k(call, by, items, k, less, descending, unordered, order, where, out)
