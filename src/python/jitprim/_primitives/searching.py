"""Searches: for queries among sorted keys, and for the first item that passes a test."""

from typing import Any

from .. import _types
from .._axes import Axis, along
from .._call import Call
from .._coding._functions import PREDICATE
from .._dispatch import primitive
from .._items import Items
from .._operands import Array, Input, Source
from .order import Fields, order_args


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
            **order_args(call, items, descending, less, order),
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
