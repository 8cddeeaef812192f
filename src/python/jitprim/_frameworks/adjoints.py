"""The gradients of folds and recurrences, for PyTorch and JAX alike.

They are made of the framework's operations and of calls that have gradients, so they have them too.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import _types
from .._coding._functions import FOLD, bind
from .._coding._operators import built_in_name
from .._columns import is_columns
from .._operands import Array, Code, Head, is_function
from .calls import Arguments, Arrays, axes_of, columns, is_stored, items_of
from .templates import primitive

# Each operand, and a function that gives its gradient before that is summed to the operand's shape.
Gradients = Iterator[tuple[Any, Callable[[], Array]]]


class Column(NamedTuple):
    """One column of a fold, with its part of each of these."""

    x: Array
    init: Any
    result: Array
    gradient: Array


def _masked(arrays: Arrays, items: Array, is_kept: Array) -> Array:
    return arrays.xp.where(is_kept, items, arrays.xp.zeros_like(items))


def _is_counted(arrays: Arrays, a: Arguments, like: Array) -> Array:
    return arrays.arange(math.prod(like.shape), like).reshape(like.shape) < a.count().reshape(())


def _within_count(arrays: Arrays, a: Arguments, items: Array) -> Array:
    return items if a.count() is None else _masked(arrays, items, _is_counted(arrays, a, items))


def _shape_of_items(arrays: Arrays, a: Arguments) -> Sequence[int]:
    return tuple(arrays.xp.broadcast_shapes(*(each.shape for each in columns(a["x"]))))


def _with_axes(folds: Array, shape: Sequence[int], axis: Any) -> Array:
    """As keepdims gives them."""
    axes = axes_of(axis, len(shape))
    return folds.reshape([1 if k in axes else size for k, size in enumerate(shape)])


def _spread(arrays: Arrays, a: Arguments, folds: Array) -> Array:
    """Gives each item the fold that it went into, or zero."""
    shape = _shape_of_items(arrays, a)
    if a["segments"] is None:
        spread = arrays.xp.broadcast_to(_with_axes(folds, shape, a["axis"]), shape)
    else:
        zeros = arrays.xp.broadcast_to(arrays.xp.zeros_like(folds.sum()), (math.prod(shape),))
        spread = primitive("scan")(zeros, init=folds, segments=a["segments"]).reshape(shape)
    return _within_count(arrays, a, spread)


def _laid_out_as_init(arrays: Arrays, a: Arguments, folds: Array, init: Any) -> Array:
    """An `init` broadcasts to the folds with their axes left out or, if it has too many, kept."""
    if a["segments"] is not None:
        return folds
    shape = _shape_of_items(arrays, a)
    kept = [size for k, size in enumerate(shape) if k not in axes_of(a["axis"], len(shape))]
    return (
        _with_axes(folds, shape, a["axis"])
        if getattr(init, "ndim", 0) > len(kept)
        else folds.reshape(kept)
    )


def _fold(a: Arguments, items: Array) -> Array:
    counted = items if a.count() is None else Head(items, a.count())
    return primitive("reduce")(counted, **a.only("axis", "segments"))


def _sum(arrays: Arrays, a: Arguments, column: Column) -> Gradients:
    yield column.x, lambda: _spread(arrays, a, column.gradient)
    yield column.init, lambda: _laid_out_as_init(arrays, a, column.gradient, column.init)


def _extreme(arrays: Arrays, a: Arguments, column: Column) -> Gradients:
    """Items that tie share the gradient equally, as in torch.amax and jax.numpy.max."""
    xp, result = arrays.xp, arrays.detach(column.result)

    def ties(values: Any, folds: Array) -> Array:
        values = (
            arrays.astype(values, folds.dtype)
            if hasattr(values, "dtype")
            else xp.full_like(folds, values)
        )
        return arrays.astype((values == folds) | (xp.isnan(values) & xp.isnan(folds)), xp.int32)

    of_items = _within_count(arrays, a, ties(column.x, _spread(arrays, a, result)))
    count = _laid_out_as_init(arrays, a, _fold(a, of_items), column.init)
    if column.init is not None:
        of_init = ties(column.init, result.reshape(count.shape))
        count = count + of_init.reshape(count.shape)
    share = column.gradient.reshape(count.shape) / count.clip(1)
    yield column.x, lambda: _spread(arrays, a, share) * of_items
    yield column.init, lambda: share * of_init


def _running_sum(arrays: Arrays, a: Arguments, column: Column) -> Gradients:
    shape = _shape_of_items(arrays, a)
    gradient = column.gradient.reshape(shape)

    def of_items() -> Array:
        counted = gradient if a.count() is None else Head(gradient, a.count())
        options = a.only("axis", "exclusive", "segments", "keys", "equal") | a.bindings
        summed = primitive("scan")(counted, reverse=not a["reverse"], **options)
        return _within_count(arrays, a, summed.reshape(shape))

    yield column.x, of_items
    yield column.init, lambda: _laid_out_as_init(arrays, a, _fold(a, gradient), column.init)


def _sum_by_index(arrays: Arrays, a: Arguments, column: Column) -> Gradients:
    def of_values() -> Array:
        indices, gradient = next(columns(a["indices"])), column.gradient
        rows = arrays.xp.concatenate([gradient, arrays.xp.zeros_like(gradient.sum(0))[None]])
        wide = arrays.astype(indices, arrays.arange(0, indices).dtype)
        is_used = (wide >= 0) & (wide < a["size"])
        if a.count() is not None:
            is_used &= _is_counted(arrays, a, indices)
        return rows[arrays.xp.where(is_used, wide, a["size"])]

    yield column.x, of_values
    yield column.init, lambda: column.gradient


def _recurrence(arrays: Arrays, a: Arguments, column: Column) -> Gradients:
    """The gradient of b is the recurrence in reverse, with each step's `a` from the next step."""
    xp, h, reverse = arrays.xp, column.result, a["reverse"]
    shape = xp.broadcast_shapes(*(getattr(a[name], "shape", ()) for name in "ab"))
    axis = 0 if a["axis"] is None else a["axis"] % h.ndim
    scale, init = a["a"], a["init"]

    def steps(items: Array, part: slice) -> Array:
        return items[(slice(None),) * axis + (part,)]

    first, earlier = (slice(-1, None), slice(1, None)) if reverse else (slice(1), slice(-1))
    first_scale = next_scale = scale = (
        scale.conjugate() if not is_stored(scale) else arrays.conj(scale)
    )
    if is_stored(scale):
        if a["axis"] is None:
            scale = xp.broadcast_to(scale, shape).reshape(-1)
        scale = scale.reshape((1,) * (h.ndim - scale.ndim) + tuple(scale.shape))
        first_scale, next_scale = steps(scale, first), xp.roll(scale, 1 if reverse else -1, axis)
    of_b = primitive("recurrence")(next_scale, column.gradient, axis=axis, reverse=not reverse)

    def of_a() -> Array:
        start = xp.zeros_like(steps(h, first))
        if init is not None:
            start = start + (_with_axis(init, axis, h.ndim) if is_stored(init) else init)
        parts = [arrays.astype(start, h.dtype), steps(h, earlier)]
        return (of_b * arrays.conj(xp.concatenate(parts[:: -1 if reverse else 1], axis))).reshape(
            shape
        )

    yield a["a"], of_a
    yield a["b"], lambda: of_b.reshape(shape)
    yield init, lambda: (first_scale * steps(of_b, first)).sum(axis, keepdims=init.ndim >= h.ndim)


def _with_axis(init: Array, axis: int, rank: int) -> Array:
    """Lines an `init` up with the items."""
    if init.ndim >= rank:
        return init.reshape(init.shape[init.ndim - rank :])
    shape = (1,) * (rank - 1 - init.ndim) + tuple(init.shape)
    return init.reshape((*shape[:axis], 1, *shape[axis:]))


class Adjoint(NamedTuple):
    rule: Callable[[Arrays, Arguments, Column], Gradients]
    items: str  # the argument
    is_linear: bool  # so it needs only the shapes of that, of `init` and of the result


_ADJOINTS = {
    ("extrema", ""): Adjoint(_extreme, "x", False),
    ("recurrence", ""): Adjoint(_recurrence, "b", False),
    ("reduce", "max"): Adjoint(_extreme, "x", False),
    ("reduce", "min"): Adjoint(_extreme, "x", False),
    ("reduce", "sum"): Adjoint(_sum, "x", True),
    ("reduce_by_index", "sum"): Adjoint(_sum_by_index, "values", True),
    ("scan", "sum"): Adjoint(_running_sum, "x", True),
}
NAMES = frozenset(name for name, _ in _ADJOINTS)


def _operator_name(a: Arguments, items: Any) -> str:
    op = a["op"]
    function: Any
    if op is None or not is_function(op) or is_columns(items_of(items)):
        return built_in_name(op)
    function, own = (op.text, op.bindings) if isinstance(op, Code) else (op, {})
    item = _types.of_dtype(next(columns(items)).dtype, "x")
    return bind(function, a.bindings | own, FOLD, (item,))[0].built_in


def adjoint_for(a: Arguments) -> Adjoint | None:
    if a.name not in NAMES or any(a[name] is not None for name in ("out", "total", "comm", "less")):
        return None
    if a.name == "recurrence":
        return _ADJOINTS[a.name, ""]
    items = a["values" if "values" in a else "x"]
    if not is_stored(items) or not is_stored(a.get("indices", items)):
        return None
    if a.name == "extrema" and len(list(columns(items))) > 1:
        return None
    return _ADJOINTS.get((a.name, _operator_name(a, items)))


def _columns_of(
    adjoint: Adjoint, a: Arguments, results: Sequence[Array], gradients: Sequence[Array]
) -> Iterator[Column]:
    items, init = a[adjoint.items], a["init"]
    if a.name == "extrema":
        for k in (0, 2):
            yield Column(next(columns(items)), None, results[k], gradients[k])
        return
    yield from map(Column, columns(items), _inits(items_of(items), init), results, gradients)


def _inits(items: Any, init: Any) -> list[Any]:
    """One for each column, in their order."""
    if not is_columns(items):
        return [init]
    parts = items.values() if isinstance(items, dict) else items
    starts = (
        [init[name] for name in items] if isinstance(init, dict) else init or [None] * len(parts)
    )
    return [each for part, start in zip(parts, starts, strict=True) for each in _inits(part, start)]


def _summed_to(arrays: Arrays, gradient: Array, operand: Array) -> Array:
    """Undoes the operand's broadcasting and conversion."""
    if gradient.ndim < operand.ndim:
        gradient = gradient.reshape((1,) * (operand.ndim - gradient.ndim) + tuple(gradient.shape))
    extra = gradient.ndim - operand.ndim
    axes = tuple(k for k in range(gradient.ndim) if k < extra or operand.shape[k - extra] == 1)
    gradient = (gradient.sum(axes) if axes else gradient).reshape(operand.shape)
    is_real = _types.of_dtype(operand.dtype, "x").kind != "c"
    return arrays.astype(gradient.real if is_real else gradient, operand.dtype)


def gradients_of(
    adjoint: Adjoint,
    arrays: Arrays,
    a: Arguments,
    results: Sequence[Array],
    gradients: Sequence[Array],
    wanted: Sequence[Array],
) -> list[Array]:
    """That of each of `wanted`, which are among the arguments; None where it is zero."""
    terms: list[list[Array]] = [[] for _ in wanted]
    for column in _columns_of(adjoint, a, results, gradients):
        for operand, gradient in (
            adjoint.rule(arrays, a, column) if column.gradient is not None else ()
        ):
            for k in (k for k, array in enumerate(wanted) if array is operand):
                terms[k].append(_summed_to(arrays, gradient(), operand))
    return [functools.reduce(arrays.xp.add, each) if each else None for each in terms]
