"""Joins of keys that are ==, so that NaN and NaT match nothing.

Keys of any shape count in row-major order. With `less`, as in sort, keys match if they tie.
"""

import contextlib
import math
from typing import Any, Literal, get_args

import numpy as np

from .. import _columns, _core, _types
from .._call import Call, shape_of
from .._coding import _fieldwise
from .._coding._functions import LESS, MAP
from .._dispatch import primitive
from .._errors import one_of
from .._items import Items
from .._memory import array_view, computed_view
from .._operands import Array, Head, Input, Source, outputs
from .._types import I64, ItemType

How = Literal["inner", "left", "semi", "anti"]


def _converted(call: Call, keys: Items, item: ItemType, text: str | None = None) -> Items:
    view = array_view(item, call.place.temporary(keys.n * item.size))
    op = call.code(text, MAP, (keys.item,), keys.shape, item)
    fields = {"in_": keys.view, "out": view, "n": keys.n, "n_device": keys.n_device, "op": op}
    call.place.run("transform", fields)
    converted = Items(keys.name, item, keys.shape, view)
    converted.n_device = keys.n_device
    return converted


def _common_type(left: Items, right: Items) -> ItemType:
    """One that holds the keys of both exactly. An empty side has none, whatever its dtype."""
    items = left.item, right.item
    if not (left.n and right.n) and all(item.kind != "V" for item in items):
        return left.item if left.n else right.item
    if all(item.kind in "biuf" for item in items):
        both = _types.promote(*items)
        if both.kind != "f" or all(item.kind == "f" or item.size < both.size for item in items):
            return both
    raise TypeError(
        f"{left.name} has dtype {left.item.name} and {right.name} has {right.item.name}; "
        "no dtype holds both exactly, so convert one"
    )


def _with_nan_for_nat(call: Call, keys: Items) -> Items:
    """C takes times for integers, so they get a field beside them that can be a NaN."""
    times = [path for path, item, _ in _types.scalars_of(keys.item) if _types.is_time(item)]
    if not times:
        return keys
    item = _types.struct_of((), {"f0": keys.item, "f1": _types.BUILTINS["float32"]})
    has_nat = " || ".join(f"x{path} == {_fieldwise.NAT}" for path in times)
    text = f"{{ {item.spelling} r{{}}; r.f0 = x; r.f1 = {has_nat} ? NAN : 0; return r; }}"
    return _converted(call, keys, item, text)


def _sides(call: Call, left: Items, right: Items, less: Source | None) -> dict[str, Any]:
    """The args that say what is joined."""
    if not _types.is_same(left.item, right.item):
        item = _common_type(left, right)
        left, right = (k if k.item is item else _converted(call, k, item) for k in (left, right))
    fields = []
    if less is None:
        left, right = _with_nan_for_nat(call, left), _with_nan_for_nat(call, right)
        scalars = _types.scalars_of(left.item)
        fields = [(scalar.c_type, offset, False) for path, scalar, offset in scalars if path]
    return {
        "left": left.view,
        "n_left": left.n,
        "n_left_device": left.n_device,
        "right": right.view,
        "n_right": right.n,
        "n_right_device": right.n_device,
        "less": call.code(less, LESS, (left.item,)),
        "fields": {"fields": fields, "count": len(fields)} if fields else None,
    }


def _is_listed(keys: Input) -> bool:
    """Whether they are Python's values, which have no dtype of their own."""
    return isinstance(keys, list | tuple | range) and not _columns.is_columns(keys)


def _as_array_like(item: ItemType, listed: Any) -> Array:
    """Of the other side's dtype if that changes no value, and else of NumPy's choice."""
    given, dtype = np.asarray(listed), np.float32 if item.dtype is None else item.dtype
    if not given.size:
        return np.empty(given.shape, dtype)
    if given.dtype != dtype and given.dtype.kind in "iuf" and item.kind in "iuf":
        exact = [np.asarray(number).item() for number in np.array(listed, object).flat]
        with contextlib.suppress(ValueError, ArithmeticError), np.errstate(over="raise"):
            array = np.array(exact, dtype)
            if array.tolist() == exact:
                return array.reshape(given.shape)
    return given


def _like(call: Call, first: Items, other: Input, name: str) -> Items:
    """The other side's keys. A dict may have its columns in another order."""
    keys = other.items if isinstance(other, Head) else other
    if _is_listed(keys):
        keys = _as_array_like(first.item, keys)
    elif isinstance(keys, dict) and first.item.kind == "V":
        keys = _columns.in_order_of(first.item, keys)
    return call.input(Head(keys, other.count) if isinstance(other, Head) else keys, name)


def _open(call: Call, left: Input, right: Input, names: tuple[str, str]) -> tuple[Items, Items]:
    """The left keys lead, unless only the right ones have a dtype."""
    if _is_listed(left) and not _is_listed(right):
        return _open(call, right, left, names[::-1])[::-1]
    first = call.input(left, names[0])
    return first, _like(call, first, right, names[1])


def _write(call: Call, out: tuple[Array, ...], capacity: int, **fields: Any) -> list[Items]:
    names = ["out[0]", "out[1]"] if len(out) == 2 else ["out"]
    results = [call.positions(*each, (capacity,)) for each in zip(out, names, strict=True)]
    views = dict(zip(("left_indices", "right_indices"), (r.view for r in results), strict=False))
    call.run("join", capacity=capacity, **views, **fields)
    return results


def _total(call: Call, counter: Items) -> int:
    total = call.read(counter)
    if total == 2 ** (8 * counter.item.size - 1) - 1:
        raise ValueError(f"the join has more results than an {counter.item.name} holds")
    return total


@primitive
def join(
    left: Input,
    right: Input,
    how: How = "inner",
    *,
    less: Source | None = None,
    unordered: bool = False,
    count: Array = None,
    out: Any = None,
    **bindings: Any,
) -> Any:
    """The positions in `left` and in `right` of equal keys, by left and then right position.

    A "left" join also pairs each key that has no match with -1. "semi" gives just the positions in
    `left` that have a match, and "anti" those that have none. With `unordered` the results may come
    in any order.

    It waits for the number of results, and an `out` that is too short is an error. Given `count`,
    it writes that number there and does not wait. The arrays are then as long as `out`, or else as
    `left`, and hold the results that fit: compare `count` with their length.
    """
    number = get_args(How).index(one_of(How, how, "how"))
    is_paired = number <= _core.JOIN_LEFT
    given = outputs(out) if is_paired else (out,)
    with Call(bindings, (left, right), (*given, count)) as call:
        keys, others = _open(call, left, right, ("left", "right"))
        fields, counter = _sides(call, keys, others, less), call.counter(count)
        fields |= {"how": number, "unordered": unordered, "total": counter.view}
        room = [math.prod(shape_of(each)) for each in given if each is not None]
        results = _write(call, given, room[0] if room else keys.n, **fields)
        total = _total(call, counter) if count is None else None
        if total is not None and total > results[0].n:
            if room:
                raise ValueError(f"out has length {room[0]}, but the join has {total} results")
            results = _write(call, given, total, **fields)
        arrays = tuple(call.result(each, total) for each in results)
        return arrays if is_paired else arrays[0]


@primitive
def isin(x: Input, among: Input, less: Source | None = None, **bindings: Any) -> Array:
    """Whether each item equals any of `among`. It does not wait."""
    with Call(bindings, (x, among)) as call:
        keys, others = _open(call, x, among, ("x", "among"))
        fields, flag = _sides(call, keys, others, less), _types.BUILTINS["bool"]
        result = call.output(None, "the result", keys.shape, flag)
        call.blank(result)
        table = "found", flag.c_type, result.parts[0].pointer, _core.BINDING_TABLE
        marks = computed_view(I64, ("found[v] = true", None, [table], 1))
        call.run("join", left_indices=marks, capacity=keys.n, how=_core.JOIN_SEMI, **fields)
        return call.result(result)
