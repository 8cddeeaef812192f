"""jax.vmap of a call that has axes, as the same call on arrays with one more."""

from typing import Any

import jax.numpy as jnp

from .._operands import Array, Head
from .calls import Arguments, axes_of, columns, is_among, is_stored, map_columns
from .templates import primitive

_REDUCTIONS = ("argmax", "argmin", "extrema", "median", "reduce")
# The arguments whose items lie along the axis.
_ITEMS = {
    **dict.fromkeys(
        (*_REDUCTIONS, "adjacent_difference", "argsort", "quantile", "scan", "sort", "top_k"),
        ("x",),
    ),
    **dict.fromkeys(("sort_by_key", "top_k_by_key"), ("keys", "values")),
    "recurrence": ("a", "b"),
    "search": ("keys", "queries"),
}


class _Batch:
    """The arrays in `batched` have the batch as their first dimension."""

    def __init__(self, size: int, batched: list[Array]) -> None:
        self.size, self._batched = size, batched

    def has(self, array: Any) -> bool:
        return is_among(array, self._batched)

    def shape_of(self, *operands: Any) -> tuple[int, ...]:
        """That to which one member's arrays broadcast."""
        shapes = (
            array.shape[self.has(array) :] for operand in operands for array in columns(operand)
        )
        return tuple(jnp.broadcast_shapes(*shapes))

    def lift(self, operand: Any, rank: int) -> Any:
        """Gives each array the batch's dimension, and then `rank` others."""

        def lifted(array: Array) -> Array:
            own = array.shape[self.has(array) :]
            array = array.reshape(
                self.size if self.has(array) else 1, *[1] * (rank - len(own)), *own
            )
            return jnp.broadcast_to(array, (self.size, *array.shape[1:]))

        return map_columns(lifted, operand)

    def flatten(self, operand: Any, shape: tuple[int, ...]) -> Any:
        """Gives each member's items as one row."""
        return map_columns(
            lambda array: _rows(jnp.broadcast_to(array, (self.size, *shape))),
            self.lift(operand, len(shape)),
        )


def _rows(array: Array) -> Array:
    return array.reshape(array.shape[0], array.size // array.shape[0])


def _is_liftable(a: Arguments, batch: _Batch, captured: list[Array]) -> bool:
    if (
        a.name not in _ITEMS
        or a["segments"] is not None
        or (a["keys"] is not None and a.name == "scan")
    ):
        return False
    if any(
        isinstance(a[name], Head) or not (is_stored(a[name]) or a.name == "recurrence")
        for name in _ITEMS[a.name]
    ):
        return False
    return batch.size > 0 and not any(map(batch.has, captured))


def _init(a: Arguments, batch: _Batch, rank: int, axes: int) -> Any:
    """`rank` is that of a member's items, of which a fold takes `axes`."""
    shape = batch.shape_of(a["init"])
    if all(size == 1 for size in shape):
        return map_columns(
            lambda array: array.reshape(batch.size, *[1] * (rank - axes)),
            batch.lift(a["init"], len(shape)),
        )
    return batch.lift(a["init"], rank if len(shape) > rank - axes else rank - axes)


def _search(a: Arguments, batch: _Batch) -> Any:
    """Keys of one dimension take queries of any shape."""
    shape = batch.shape_of(a["queries"])
    if any(map(batch.has, columns(a["keys"]))):
        a.update(keys=batch.lift(a["keys"], 1), queries=batch.flatten(a["queries"], shape), axis=1)
    else:
        a["queries"] = batch.lift(a["queries"], len(shape))
    return primitive(a.name)(**a, **a.bindings).reshape(batch.size, *shape)


def batched(a: Arguments, size: int, arrays: list[Array], captured: list[Array]) -> Any:
    """The result with the batch first; NotImplemented if the members must run one by one.

    `arrays` are those that have the batch, and `captured` all that are no items and no `init`.
    """
    batch = _Batch(size, arrays)
    if not _is_liftable(a, batch, captured):
        return NotImplemented
    names = [name for name in _ITEMS[a.name] if is_stored(a[name])]
    shape = batch.shape_of(*(a[name] for name in names[: 1 if a.name == "search" else None]))
    if a.name == "search" and len(shape) == 1:
        return _search(a, batch)
    if not shape:
        return NotImplemented
    axis, is_reduction = a["axis"], a.name in (*_REDUCTIONS, "quantile")
    axes = tuple(k + 1 for k in axes_of(axis, len(shape)))
    if a["init"] is not None and is_stored(a["init"]):
        a["init"] = _init(a, batch, len(shape), len(axes))
    if axis is None and not is_reduction:
        a.update({name: batch.flatten(a[name], shape) for name in names}, axis=1)
    else:
        a.update(
            {name: batch.lift(a[name], len(shape)) for name in names},
            axis=axes if is_reduction else axes[0],
        )
    result = primitive(a.name)(**a, **a.bindings)
    return (
        jnp.moveaxis(result, jnp.ndim(jnp.asarray(a["q"])), 0) if a.name == "quantile" else result
    )


def item_names(name: str) -> tuple[str, ...]:
    return (*_ITEMS.get(name, ()), "init")
