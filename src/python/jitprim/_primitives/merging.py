"""Merges of two sorted inputs, and operations on them as multisets."""

from typing import Any, Literal, get_args

from .. import _types
from .._call import Call
from .._dispatch import primitive
from .._errors import one_of
from .._items import Items
from .._operands import Array, Input, Pair, Source, outputs
from .order import Fields, order_args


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
        how = order_args(call, left, descending, less, order)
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
        how = order_args(call, left, descending, less, order)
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
            **order_args(call, left, descending, less, order),
        )
        return call.result(keys), call.result(values)


SetOperation = Literal["union", "intersection", "difference", "symmetric_difference"]


def _set_operation(operation: str, a: Items, b: Items) -> tuple[int, int]:
    """Its number in C, and the most items that it can give."""
    chosen = one_of(SetOperation, operation, "operation")
    room = {"intersection": min(a.n, b.n), "difference": a.n}.get(chosen, a.n + b.n)
    return 1 + get_args(SetOperation).index(chosen), room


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
            **order_args(call, left, descending, less, order),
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
            **order_args(call, left, descending, less, order),
        )
        return tuple(call.trimmed(count, counter, keys, values))
