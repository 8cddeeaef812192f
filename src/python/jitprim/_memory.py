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


def strides_with_gaps(shape: Shape, strides: Sequence[int], item: ItemType) -> Sequence[int] | None:
    """`strides` as Memory holds them."""
    dense = [item.size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    pairs = zip(shape, strides, dense, strict=True)
    return strides if all(shape) and any(size > 1 and a != b for size, a, b in pairs) else None


def array_view(item: ItemType, pointer: Pointer) -> View:
    return {"type": item.c_type, "data": pointer, "kind": _core.VIEW_ARRAY}


def value_view(item: ItemType, data: bytes) -> View:
    return {"type": item.c_type, "data": data, "kind": _core.VIEW_VALUE}


def computed_view(item: ItemType, code: Any) -> View:
    return {"type": item.c_type, "code": code, "kind": _core.VIEW_COMPUTED}


def view_of(memory: Memory, name: str) -> View:
    pointer, item, shape, strides = memory
    if strides is None:
        return array_view(item, pointer)
    if len(shape) != 1:
        raise ValueError(f"{name} has shape {shape} and is not contiguous")
    return array_view(item, pointer) | {"stride": strides[0], "kind": _core.VIEW_STRIDED}
