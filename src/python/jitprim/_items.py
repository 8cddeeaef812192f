"""An input or output of a call."""

import math
from collections.abc import Sequence
from typing import Any

from . import _types
from ._columns import view_of_columns
from ._memory import Memory, Shape, View, view_of
from ._types import ItemType


class Items:
    """Its view, which has the items in row-major order, and what Python knows of it.

    `parts` are the memory of an array, or of each column; a computed() has none. `array` is what
    the caller gave or will get, and `seen` the type in the view.
    """

    __slots__ = (
        "array",
        "is_output",
        "item",
        "n",
        "n_device",
        "name",
        "parts",
        "seen",
        "shape",
        "view",
    )

    view: View

    def __init__(
        self,
        name: str,
        item: ItemType,
        shape: Shape,
        source: Sequence[Memory] | View,
        array: Any = None,
        is_output: bool = False,
    ) -> None:
        self.name, self.item, self.seen, self.array = name, item, item, array
        self.shape, self.n, self.is_output = shape, math.prod(shape), is_output
        self.n_device: View | None = None
        if isinstance(source, dict):
            self.parts: Sequence[Memory] = ()
            self.view = source
        else:
            self.lay_out(source)

    def lay_out(self, parts: Sequence[Memory]) -> None:
        """Makes the view anew, of this memory."""
        self.parts = parts
        if self.seen.form:
            self.view = view_of_columns(self.seen, parts, self.name, self.is_output)
        else:
            self.view = view_of(parts[0], self.name)

    def transpose(self, order: Sequence[int]) -> None:
        """Reorders the view. A dimension of length 1 may be left out."""
        self.lay_out([part.transposed(order) for part in self.parts])

    def see_as(self, item: ItemType) -> None:
        """Has the view convert columns, which C cannot do from one struct to another."""
        if _types.is_same(item, self.seen):
            return
        if not (self.parts and self.item.form and item.form):
            raise TypeError(f"{self.name} has dtype {self.item.dtype}, but needs {item.dtype}")
        self.seen = item
        self.lay_out(self.parts)
