"""Sorting, and what works on sorted items. All of it is stable; NaN and NaT are the greatest.

The order is the built-in one, or `less`, which says whether a goes strictly before b, or
gives one item's key. Structs, and so tuples and dicts of arrays, are ordered by their fields, or by
those that `order` names; a name that starts with - descends.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from .. import _types
from .._axes import Axis, Lanes, along
from .._call import Call, is_ragged, whole_number
from .._coding import _fieldwise
from .._coding._fieldwise import Key
from .._coding._functions import LESS, PREDICATE
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._operands import Array, Input, Pair, Segments, Source, outputs
from .._types import ItemType

Fields = str | Sequence[str] | None


def _keys(item: ItemType, order: Fields) -> list[Key]:
    """The numbers by which such items are ordered."""
    keys = [Key(*each) for each in _types.scalars_of(item)]
    if not order:
        return keys
    fields = _types.fields_of(item) if item.kind == "V" else []
    members, chosen = {field.label: field.member for field in fields}, []
    for name in [order] if isinstance(order, str) else order:
        label = name if name in members else name.removeprefix("-")
        if label not in members:
            raise ValueError(f"order: dtype {item.name} has no field {label!r}")
        within = (key for key in keys if re.match(rf"\.{members[label]}\b", key.path))
        chosen += [key._replace(descends=label != name) for key in within]
    return chosen


def _order(call: Call, items: Items, descending: bool, less: Any, order: Fields) -> dict[str, Any]:
    keys = _keys(items.item, order) if order or less is None else []
    if less is None and any(_types.is_time(key.item) for key in keys):
        less, keys = _fieldwise.comparator(keys), []
    fields = [(key.item.c_type, key.offset, key.descends) for key in keys if key.path]
    return {
        "descending": descending,
        "less": call.code(less, LESS, (items.item,)),
        "fields": {"fields": fields, "count": len(fields)} if fields else None,
    }


def _bits(bits: tuple[int, int] | None) -> tuple[int, ...] | None:
    if bits is None:
        return None
    if not isinstance(bits, tuple | list) or len(bits) != 2:
        raise TypeError(f"bits must be a pair (begin, end), not {bits!r}")
    return tuple(min(whole_number(bit, "bits"), 2**31 - 1) for bit in bits)


def _sort(call: Call, keys: Items, lanes: Lanes, bits: Any, **fields: Any) -> None:
    call.run(
        "sort",
        keys=keys.view,
        n=keys.n,
        n_device=keys.n_device,
        segments=lanes.segments,
        bits=_bits(bits),
        **fields,
    )


@primitive
def sort(
    x: Input,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    descending: bool = False,
    order: Fields = None,
    bits: tuple[int, int] | None = None,
    segments: Segments = None,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The items in order along an axis, or in each segment. `out` may be x.

    Items in no segment stay put.
    """
    with Call(bindings, (x,), (out,)) as call:
        keys = call.input(x, "x")
        lanes = along(call, keys, axis, segments)
        result = call.output_like(out, "out", keys, lanes.shape)
        how = _order(call, keys, descending, less, order)
        if out is None and is_ragged(segments):
            call.copy(keys, result)
        _sort(call, keys, lanes, bits, keys_out=result.view, comm=comm, **how)
        return call.result(result)


@primitive
def argsort(
    x: Input,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    descending: bool = False,
    order: Fields = None,
    bits: tuple[int, int] | None = None,
    segments: Segments = None,
    comm: Comm = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """Where each item of the sorted array comes from, counted along the axis or its segment."""
    with Call(bindings, (x,), (out,)) as call:
        keys = call.input(x, "x")
        lanes = along(call, keys, axis, segments)
        result = call.positions(out, "out", lanes.shape)
        how = _order(call, keys, descending, less, order)
        if out is None and is_ragged(segments):
            call.blank(result, 255)
        _sort(call, keys, lanes, bits, indices=result.view, comm=comm, **how)
        return call.result(result)


@primitive
def sort_by_key(
    keys: Input,
    values: Input,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    descending: bool = False,
    order: Fields = None,
    bits: tuple[int, int] | None = None,
    segments: Segments = None,
    comm: Comm = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, Array]:
    """The keys in order, and the values moved with them."""
    out = outputs(out)
    with Call(bindings, (keys, values), out) as call:
        by = call.input(keys, "keys")
        items = call.beside(by, values, "values")
        lanes = along(call, by, axis, segments)
        first = call.output_like(out[0], "out[0]", by, lanes.shape)
        second = call.output_like(out[1], "out[1]", items, lanes.shape)
        how = _order(call, by, descending, less, order)
        for given, source, result in zip(out, (by, items), (first, second), strict=True):
            if given is None and is_ragged(segments):
                call.copy(source, result)
        views = {"keys_out": first.view, "values": items.view, "values_out": second.view}
        _sort(call, by, lanes, bits, comm=comm, **views, **how)
        return call.result(first), call.result(second)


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
        **_order(call, keys, descending, less, order),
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


def _two_inputs(left: Items, right: Items) -> dict[str, Any]:
    if not _types.is_same(left.item, right.item):
        raise TypeError(f"a has dtype {left.item.name}, but b has dtype {right.item.name}")
    fields = {"keys_a": left.view, "n_a": left.n, "n_a_device": left.n_device}
    return fields | {"keys_b": right.view, "n_b": right.n, "n_b_device": right.n_device}


@primitive
def merge(
    a: Input,
    b: Input,
    less: Source | None = None,
    *,
    descending: bool = False,
    order: Fields = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The items of two sorted inputs, in order. Of those that tie, a's come first."""
    with Call(bindings, (a, b), (out,)) as call:
        left, right = call.input(a, "a"), call.input(b, "b")
        inputs = _two_inputs(left, right)
        result = call.output_like(out, "out", left, (left.n + right.n,))
        how = _order(call, left, descending, less, order)
        call.run("merge", keys_out=result.view, **inputs, **how)
        return call.result(result)


@primitive
def argmerge(
    a: Input,
    b: Input,
    less: Source | None = None,
    *,
    descending: bool = False,
    order: Fields = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """Where each item of the merge comes from: a[i] gives i, and b[j] gives len(a) + j."""
    with Call(bindings, (a, b), (out,)) as call:
        left, right = call.input(a, "a"), call.input(b, "b")
        inputs = _two_inputs(left, right)
        result = call.positions(out, "out", (left.n + right.n,))
        how = _order(call, left, descending, less, order)
        call.run("merge", indices=result.view, **inputs, **how)
        return call.result(result)


@primitive
def merge_by_key(
    a: Input,
    a_values: Input,
    b: Input,
    b_values: Input,
    less: Source | None = None,
    *,
    descending: bool = False,
    order: Fields = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, Array]:
    """The merged keys, and the values moved with them."""
    out = outputs(out)
    with Call(bindings, (a, b, a_values, b_values), out) as call:
        left, right = call.input(a, "a"), call.input(b, "b")
        items = call.beside(left, a_values, "a_values")
        others = call.beside(right, b_values, "b_values")
        inputs = _two_inputs(left, right)
        keys = call.output_like(out[0], "out[0]", left, (left.n + right.n,))
        values = call.output_like(out[1], "out[1]", items, (keys.n,))
        call.run(
            "merge",
            keys_out=keys.view,
            values_a=items.view,
            values_b=others.view,
            values_out=values.view,
            **inputs,
            **_order(call, left, descending, less, order),
        )
        return call.result(keys), call.result(values)


SetOperation = Literal["union", "intersection", "difference", "symmetric_difference"]


def _set_operation(operation: str, a: Items, b: Items) -> tuple[int, int]:
    """Its number in C, and the most items that it can give."""
    names = get_args(SetOperation)
    chosen = str(operation).strip().lower().replace(" ", "_")
    if chosen not in names:
        raise ValueError(f"operation is {operation!r}; it must be one of {', '.join(names)}")
    room = {"intersection": min(a.n, b.n), "difference": a.n}.get(chosen, a.n + b.n)
    return 1 + names.index(chosen), room


@primitive
def set_operation(
    a: Input,
    b: Input,
    operation: SetOperation,
    less: Source | None = None,
    *,
    descending: bool = False,
    order: Fields = None,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """An operation on two sorted multisets. `count` is as in select."""
    with Call(bindings, (a, b), (out, count)) as call:
        left, right = call.input(a, "a"), call.input(b, "b")
        inputs, (number, room) = _two_inputs(left, right), _set_operation(operation, left, right)
        result, counter = call.output_like(out, "out", left, (room,)), call.counter(count)
        call.run(
            "set_operation",
            keys_out=result.view,
            count=counter.view,
            operation=number,
            **inputs,
            **_order(call, left, descending, less, order),
        )
        return call.trimmed(count, counter, result)[0]


@primitive
def set_operation_by_key(
    a: Input,
    a_values: Input,
    b: Input,
    b_values: Input,
    operation: SetOperation,
    less: Source | None = None,
    *,
    descending: bool = False,
    order: Fields = None,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The keys that set_operation would give, and the values beside them.

    An intersection or a difference takes nothing from b, so its `b_values` may be None.
    """
    out = outputs(out)
    with Call(bindings, (a, b, a_values, b_values), (*out, count)) as call:
        left, right = call.input(a, "a"), call.input(b, "b")
        items = call.beside(left, a_values, "a_values")
        others = None if b_values is None else call.beside(right, b_values, "b_values")
        inputs, (number, room) = _two_inputs(left, right), _set_operation(operation, left, right)
        keys = call.output_like(out[0], "out[0]", left, (room,))
        values, counter = call.output_like(out[1], "out[1]", items, (room,)), call.counter(count)
        call.run(
            "set_operation",
            keys_out=keys.view,
            values_a=items.view,
            values_b=others and others.view,
            values_out=values.view,
            count=counter.view,
            operation=number,
            **inputs,
            **_order(call, left, descending, less, order),
        )
        return tuple(call.trimmed(count, counter, keys, values))


def _search_segments(call: Call, keys: Items, queries: Items, axis: Axis) -> dict[str, Any]:
    lanes = along(call, keys, axis)
    if len(lanes.shape) == 1:
        return {}
    rank, number = len(keys.shape), lanes.axes[0]
    if len(queries.shape) != rank or lanes.resized(queries.shape[number]) != queries.shape:
        raise ValueError(
            f"keys has shape {keys.shape} and queries has shape {queries.shape}; they may differ "
            f"only in axis {number}"
        )
    if queries.n_device:
        raise ValueError(f"queries cannot be a head(), as keys has shape {keys.shape}")
    beside = lanes.segments and lanes.segments | {"length": queries.shape[number]}
    return {"segments": lanes.segments, "query_segments": beside}


@primitive
def search(
    keys: Input,
    queries: Input,
    less: Source | None = None,
    *,
    axis: Axis = -1,
    upper: bool = False,
    descending: bool = False,
    order: Fields = None,
    queries_sorted: bool = False,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """How many of the sorted keys go before each query; with `upper`, those that tie count too.

    Keys of one dimension take queries of any shape. Others are sorted along `axis`, and the queries
    have the same shape but for that axis.
    """
    with Call(bindings, (keys, queries), (out,)) as call:
        items, wanted = call.input(keys, "keys"), call.input(queries, "queries")
        if _types.is_time(items.item) and items.item is not wanted.item:
            raise TypeError(f"keys has dtype {items.item.name}, but queries has {wanted.item.name}")
        result = call.positions(out, "out", wanted.shape)
        call.run(
            "search",
            keys=items.view,
            queries=wanted.view,
            indices=result.view,
            n=items.n,
            n_device=items.n_device,
            query_count=wanted.n,
            query_count_device=wanted.n_device,
            upper=upper,
            queries_sorted=queries_sorted,
            **_search_segments(call, items, wanted, axis),
            **_order(call, items, descending, less, order),
        )
        return call.result(result)


@primitive
def find(x: Input, where: Source | None = None, *, out: Array = None, **bindings: Any) -> Array:
    """The first position at which a predicate of x and i holds, by default x != 0, or -1."""
    with Call(bindings, (x,), (out,)) as call:
        items, result = call.input(x, "x"), call.positions(out, "out", ())
        call.run(
            "find",
            in_=items.view,
            index=result.view,
            n=items.n,
            n_device=items.n_device,
            where=call.code(where, PREDICATE, (items.item,), items.shape),
        )
        return call.result(result)
