"""Calls that move items, as a call that gives positions and then the framework's own indexing.

That gives the same result, and the framework knows its gradient.
"""

from collections.abc import Callable
from typing import Any

from .._call import is_ragged
from .._operands import Array
from .calls import Arguments, Arrays, broadcast, columns, is_stored, items_of, map_columns
from .templates import primitive

Move = Callable[[Arrays, Arguments], Any]

_ORDER = ("less", "axis", "descending", "order", "segments")


def _take(arrays: Arrays, operand: Any, positions: Array, axis: int | None) -> Any:
    """A position that is -1, or lies past a count and holds anything, is first brought in range."""

    def take(array: Array) -> Array:
        along = array.reshape(-1) if axis is None else array
        length = along.shape[axis or 0]
        if not length:
            return arrays.xp.broadcast_to(array.sum(dtype=array.dtype), positions.shape)
        valid = positions.clip(0, length - 1)
        if axis is None:
            return arrays.take_along_axis(along, valid.reshape(-1), 0).reshape(valid.shape)
        return arrays.take_along_axis(along, valid, axis)

    return map_columns(take, items_of(broadcast(arrays, operand)))


def _keys(arrays: Arrays, a: Arguments) -> Any:
    """The items to order, with no gradient and with the count of any head() beside them."""
    keys = map_columns(arrays.detach, items_of(a["keys" if "keys" in a else "x"]))
    return keys if a.count() is None else primitive("head")(keys, a.count())


def _moved(a: Arguments) -> list[Any]:
    return [a["keys"], a["values"]] if "keys" in a else [a["x"]]


def _sort(arrays: Arrays, a: Arguments) -> Any:
    keys, options = _keys(arrays, a), a.only(*_ORDER, "bits") | a.bindings
    if a["segments"] is None:
        positions, axis = primitive("argsort")(keys, **options), a["axis"]
    else:
        like = next(columns(broadcast(arrays, keys)))
        numbers = arrays.arange(like.reshape(-1).shape[0], like).reshape(like.shape)
        positions, axis = primitive("sort_by_key")(keys, numbers, **options)[1], None
    moved = [_take(arrays, operand, positions, axis) for operand in _moved(a)]
    return tuple(moved) if "keys" in a else moved[0]


def _starts(arrays: Arrays, segments: Any, indices: Array) -> Array:
    if isinstance(segments, tuple):
        return arrays.xp.asarray(items_of(segments[0]))
    if is_ragged(segments):
        return arrays.xp.asarray(items_of(segments))[:-1]
    return arrays.arange(indices.shape[0], indices) * segments


def _top_k(arrays: Arrays, a: Arguments) -> Any:
    options = a.only(*_ORDER, "k", "unordered") | a.bindings
    positions = indices = primitive("top_k")(_keys(arrays, a), **options)[1]
    if a["segments"] is not None:
        positions = indices + _starts(arrays, a["segments"], indices)[:, None]
    axis = a["axis"] if a["segments"] is None else None
    moved = [_take(arrays, operand, positions, axis) for operand in _moved(a)]
    if a["segments"] is not None or a.count() is not None:
        xp = arrays.xp
        moved = [
            map_columns(lambda x: xp.where(indices < 0, xp.zeros_like(x), x), each)
            for each in moved
        ]
    return tuple(moved) if "keys" in a else (moved[0], indices)


def _select(arrays: Arrays, a: Arguments) -> Any:
    tested = map_columns(arrays.detach, items_of(a["x" if a["flags"] is None else "flags"]))
    if a.count() is not None:
        tested = primitive("head")(tested, a.count())
    keep = "x != 0" if a["keep"] is None else a["keep"]
    found = primitive("argselect")(tested, keep, count=a["count"], **a.bindings)
    if a["count"] is True:
        return _take(arrays, a["x"], found[0], None), found[1]
    return _take(arrays, a["x"], found, None)


MOVES: dict[str, Move] = {
    "select": _select,
    "sort": _sort,
    "sort_by_key": _sort,
    "top_k": _top_k,
    "top_k_by_key": _top_k,
}


def move_for(a: Arguments) -> Move | None:
    """None also for what the call itself would refuse, so that it is the one to say why."""
    if a.name not in MOVES or a["out"] is not None or a["comm"] is not None:
        return None
    operands = _moved(a) + [a["flags"]] * (a["flags"] is not None)
    if not all(map(is_stored, operands)) or (a.name == "select" and a["keep"] is a["flags"]):
        return None
    first, *others = (next(columns(each)).shape for each in operands)
    return MOVES[a.name] if all(shape == first for shape in others) else None


def moved_arrays(a: Arguments) -> list[Array]:
    return [array for operand in _moved(a) for array in columns(operand)]
