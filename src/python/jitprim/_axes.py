"""Axes as segments: any of them collapse to (outer, length, inner), with no copy."""

import math
import operator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _types
from ._call import Call
from ._items import Items
from ._memory import Memory, Shape, array_view

# None stands for the flattened array. Reductions take several.
Axis: TypeAlias = int | None
Axes: TypeAlias = int | tuple[int, ...] | None

AxisError = getattr(np, "exceptions", np).AxisError


@dataclass
class Lanes:
    """The stretches of an input that a primitive treats each on its own."""

    segments: dict[str, Any] | None  # as C takes them; None for the whole input
    shape: Shape  # the input's; flat if the lanes do not follow its dimensions
    axes: tuple[int, ...]
    kept: Shape  # with an item for each lane
    length: int | None  # of each lane; None if the caller gave `segments`
    order: tuple[int, ...] | None = None  # of the dimensions of `kept`, as C counts through them

    def resized(self, length: int) -> Shape:
        """Of a result with so many items for each lane."""
        if self.length is None:
            return (*self.kept, length)
        return (*self.shape[: self.axes[0]], length, *self.shape[self.axes[0] + 1 :])

    def reduced(self, keepdims: bool = False) -> Shape:
        """Of a result with one item for each lane."""
        if keepdims not in (True, False):
            raise TypeError(f"keepdims must be True or False, not {keepdims!r}")
        if not keepdims:
            return self.kept
        if self.length is None:
            raise TypeError("keepdims has no meaning with `segments`")
        return tuple(1 if axis in self.axes else size for axis, size in enumerate(self.shape))

    def arrange(self, items: Items) -> Items:
        """Puts the view of an operand with either `reduced` shape in the order of the lanes."""
        if self.order:
            rank = len(items.shape)
            own = [k for k in range(rank) if rank == len(self.kept) or k not in self.axes]
            items.transpose([own[k] for k in self.order])
        return items


def _number(axis: Any, items: Items) -> int:
    try:
        number = operator.index(axis)
    except TypeError:
        raise TypeError(f"axis must be an integer or None, not {axis!r}") from None
    rank = len(items.shape)
    if not -rank <= number < rank:
        raise AxisError(f"axis {number} is out of range for {items.name}, of shape {items.shape}")
    return number % rank


def _whole(call: Call, items: Items, segments: Any, shape: Shape) -> Lanes:
    listed, kept = call.segments(segments, items.n)
    return Lanes(listed, shape, tuple(range(len(shape))), kept, None if listed else items.n)


def _partial(items: Items, axes: tuple[int, ...], segments: Any, inner: int) -> Lanes:
    if segments is not None or items.n_device:
        what = "`segments`" if segments is not None else "a head()"
        raise ValueError(
            f"{what} counts through the flattened items, so with shape {items.shape} it needs "
            "axis=None"
        )
    kept = tuple(size for axis, size in enumerate(items.shape) if axis not in axes)
    count, length = math.prod(kept), math.prod(items.shape[axis] for axis in axes)
    listed = {"count": count, "length": length, "inner": inner if count and inner > 1 else 0}
    return Lanes(None if count == 1 and items.parts else listed, items.shape, axes, kept, length)


def along(call: Call, items: Items, axis: Axis, segments: Any = None) -> Lanes:
    """For a primitive whose results are laid out as its input is."""
    if axis is not None:
        number = _number(axis, items)
        if len(items.shape) > 1:
            return _partial(items, (number,), segments, math.prod(items.shape[number + 1 :]))
    return _whole(call, items, segments, (items.n,))


def _numbers(axis: Axes, items: Items) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(len(items.shape)))
    given = axis if isinstance(axis, tuple | list) else (axis,)
    numbers = sorted(_number(each, items) for each in given)
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"axis {axis} names an axis of {items.name} twice")
    return tuple(numbers)


def _by_stride(items: Items) -> list[int]:
    """The dimensions from the slowest in memory to the fastest. Broadcast ones count as slow."""
    strides = items.parts[0].all_strides()
    is_free = [size == 1 or not step for size, step in zip(items.shape, strides, strict=True)]
    return sorted(range(len(strides)), key=lambda k: (not is_free[k], -abs(strides[k])))


def _store(call: Call, items: Items) -> None:
    """Computed items have no strides to reorder, so this gives them memory."""
    pointer = call.place.temporary(items.n * items.item.size)
    stored = array_view(items.item, pointer)
    call.place.run("transform", {"in_": items.view, "out": stored, "n": items.n})
    if items.item.form:  # they are now one array of structs
        items.seen = _types.of_dtype(items.item.dtype, items.name)
    items.lay_out([Memory(pointer, items.seen, items.shape, None)])


def across(
    call: Call,
    items: Items,
    axis: Axes,
    segments: Any = None,
    *,
    commutes: bool = False,
    keeps_layout: bool = False,
) -> Lanes:
    """For a reduction. It reorders the view of `items` to follow memory, unless `keeps_layout`.

    The items of a lane stay in row-major order unless the reduction `commutes`. Pass each operand
    that has an item for each lane through `arrange`.
    """
    axes, logical = _numbers(axis, items), list(range(len(items.shape)))
    is_fixed = keeps_layout or call.has_computed_output or segments is not None or items.n_device
    is_dense = all(part.strides is None for part in items.parts)
    physical = logical if is_fixed or is_dense else _by_stride(items)
    folded = [k for k in physical if k in axes] if commutes else list(axes)
    last = max((physical.index(k) for k in axes if items.shape[k] > 1), default=len(physical))
    outer = [k for k in physical[:last] if k not in axes]
    inner = [k for k in physical[last:] if k not in axes]

    order = outer + folded + inner
    long = [k for k in order if items.shape[k] != 1]
    if long != sorted(long):
        if not items.parts:
            _store(call, items)
        items.transpose(order)
    if len(axes) == len(logical):
        return _whole(call, items, segments, items.shape)
    lanes = _partial(items, axes, segments, math.prod(items.shape[k] for k in inner))
    kept = sorted(outer + inner)
    if outer + inner != kept:
        lanes.order = tuple(kept.index(k) for k in outer + inner)
    return lanes
