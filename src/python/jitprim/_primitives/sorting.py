"""Stable sorts, in the orders of order.py."""

from typing import Any

from .._axes import Axis, Lanes, along
from .._call import Call, is_ragged, whole_number
from .._comm import Comm
from .._dispatch import primitive
from .._items import Items
from .._operands import Array, Input, Pair, Segments, Source, outputs
from .order import Fields, order_args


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
        how = order_args(call, keys, descending, less, order)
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
        how = order_args(call, keys, descending, less, order)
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
        how = order_args(call, by, descending, less, order)
        for given, source, result in zip(out, (by, items), (first, second), strict=True):
            if given is None and is_ragged(segments):
                call.copy(source, result)
        views = {"keys_out": first.view, "values": items.view, "values_out": second.view}
        _sort(call, by, lanes, bits, comm=comm, **views, **how)
        return call.result(first), call.result(second)
