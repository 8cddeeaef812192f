"""Arrays as the C library sees them: pointers, shapes and strides, and the views made of those."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._types import ItemType

Shape: TypeAlias = tuple[int, ...]
# A struct as _core.pack takes it.
View: TypeAlias = dict[str, Any]


class Pointer(NamedTuple):
    """Into device memory, or into the bytes of a host value.

    In a call that is being recorded, `slot` says where a later call finds its own `start`.
    """

    start: Any
    slot: int | None = None
    offset: int = 0

    @property
    def address(self) -> int:
        return int(self.start + self.offset)

    def shifted(self, size: int) -> "Pointer":
        return Pointer(self.start, self.slot, self.offset + size)


class Memory(NamedTuple):
    """An array on a GPU."""

    pointer: Pointer
    item: ItemType
    shape: Shape
    strides: Sequence[int] | None  # in bytes; None if the items lie in row-major order with no gaps

    def bytes(self) -> int:
        return math.prod(self.shape) * self.item.size

    def span(self) -> range:
        """The addresses from the first byte to the last."""
        address = self.pointer.address
        if self.strides is None or not all(self.shape):
            return range(address, address + self.bytes())
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        below, above = sum(min(0, each) for each in reaches), sum(max(0, each) for each in reaches)
        return range(address + below, address + above + self.item.size)

    def all_strides(self) -> Sequence[int]:
        return self.strides or _dense_strides(self.shape, self.item)

    def _laid_out(self, shape: Shape, strides: Sequence[int]) -> "Memory":
        return Memory(self.pointer, self.item, shape, strides_with_gaps(shape, strides, self.item))

    def transposed(self, order: Sequence[int]) -> "Memory":
        strides = self.all_strides()
        return self._laid_out(tuple(self.shape[k] for k in order), [strides[k] for k in order])

    def broadcast(self, shape: Shape) -> "Memory":
        """To a shape that `broadcasts_to` allows."""
        if shape == self.shape:
            return self
        pairs = zip(self.shape, self.all_strides(), strict=True)
        own = [step if size > 1 else 0 for size, step in pairs]
        return self._laid_out(shape, [0] * (len(shape) - len(own)) + own)

    def dimensions(self) -> list[tuple[int, int]]:
        """The fewest extents and strides that visit the items in the same order."""
        found: list[tuple[int, int]] = []
        for size, step in zip(self.shape, self.all_strides(), strict=True):
            if found and found[-1][1] == size * step:
                found[-1] = found[-1][0] * size, step
            elif size != 1:
                found.append((size, step))
        return found

    def overlaps_itself(self) -> bool:
        """Whether, from the least stride up, some dimension steps within the reach of the last."""
        if self.strides is None or not all(self.shape):
            return False
        reach = self.item.size
        for step, size in sorted((abs(step), size) for size, step in self.dimensions()):
            if step < reach:
                return True
            reach += step * (size - 1)
        return False


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


def _dense_strides(shape: Shape, item: ItemType) -> list[int]:
    return [item.size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def strides_with_gaps(shape: Shape, strides: Sequence[int], item: ItemType) -> Sequence[int] | None:
    """`strides` as Memory holds them."""
    pairs = zip(shape, strides, _dense_strides(shape, item), strict=True)
    return strides if all(shape) and any(size > 1 and a != b for size, a, b in pairs) else None


def array_view(item: ItemType, pointer: Pointer) -> View:
    return {"type": item.c_type, "data": pointer, "kind": _core.VIEW_ARRAY}


def value_view(item: ItemType, data: bytes) -> View:
    return {"type": item.c_type, "data": data, "kind": _core.VIEW_VALUE}


def computed_view(item: ItemType, code: Any) -> View:
    return {"type": item.c_type, "code": code, "kind": _core.VIEW_COMPUTED}


def layout_of(memory: Memory, name: str) -> dict[str, Any] | None:
    """A jp_layout, unless the items are consecutive."""
    if memory.strides is None:
        return None
    extent, strides = zip(*memory.dimensions(), strict=True)
    if len(extent) > _core.MAX_RANK:
        raise ValueError(
            f"{name} is laid out in {len(extent)} dimensions that cannot be merged; the limit is "
            f"{_core.MAX_RANK}"
        )
    return {"rank": len(extent), "extent": extent, "strides": strides}


def view_of(memory: Memory, name: str) -> View:
    """Of the items in row-major order."""
    view, layout = array_view(memory.item, memory.pointer), layout_of(memory, name)
    if not layout:
        return view
    if layout["rank"] == 1:
        return view | {"stride": layout["strides"][0], "kind": _core.VIEW_STRIDED}
    return view | {"layout": layout, "kind": _core.VIEW_TENSOR}


def column_binding(name: str, memory: Memory, label: str, is_written: bool = False) -> Any:
    """A jp_binding; `label` is the array's name in messages."""
    kind = _core.BINDING_OUT_COLUMN if is_written else _core.BINDING_COLUMN
    return name, memory.item.c_type, memory.pointer, kind, layout_of(memory, label)
