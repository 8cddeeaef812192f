"""The text and the bindings of one jp_code, with Python's numbers given the types that suit it."""

import functools
from typing import Any

import numpy as np

from .. import _core, _types
from .._errors import checked_text
from .._memory import Memory, column_binding
from .._operands import words_of
from .._recording import Packer, Recording
from .._types import I64, PACKERS, U64, WIDEST, ItemType
from ._syntax import Syntax, Token

SCALARS = (int, float, complex, np.generic)


class Text:
    """A code's text and preamble, and what Python can tell from them."""

    def __init__(self, text: str, preamble: str) -> None:
        self.text, self.preamble = checked_text(text, "code"), checked_text(preamble, "preamble")
        self.names = words_of(f"{text} {preamble}")
        self.syntax = Syntax(text, preamble)


@functools.lru_cache(maxsize=1024)
def text_of(text: str, preamble: str) -> Text:
    return Text(text, preamble)


class Bindings:
    """Add the arrays first, since they have a say in the types of Python's numbers.

    `items` are the types that the code works on, and `named` those that it has names for.
    """

    __slots__ = ("_edits", "_items", "_named", "_text", "listed")

    def __init__(self, text: Text, items: tuple[ItemType, ...], named: dict[str, ItemType]) -> None:
        self._text, self._items, self._named = text, items, named
        self._edits: dict[Token, str] = {}
        self.listed: list[Any] = []  # the jp_bindings

    def _add_array(self, binding: Any, item: ItemType) -> None:
        self.listed.append(binding)
        self._named[binding[0]] = item
        self._items += (item,)

    def add_column(self, name: str, memory: Memory) -> None:
        self._add_array(column_binding(name, memory, name), memory.item)

    def add_table(self, name: str, memory: Memory) -> None:
        """An array of no dimensions stands for its item, unless the code uses it as a pointer."""
        binding = name, memory.item.c_type, memory.pointer, _core.BINDING_TABLE
        self._add_array(binding, memory.item)
        syntax = self._text.syntax
        if not memory.shape and not syntax.is_pointer(name):
            self._edits.update(dict.fromkeys(syntax.uses(name), f"{name}[0]"))

    def add_scalar(self, name: str, value: Any, recording: Recording | None) -> None:
        """A recording is given where the value is one of the call's keywords."""
        item, data, packer = self._typed(name, value)
        target = recording.number(name, value, data, packer) if recording else data
        self.listed.append((name, item.c_type, target, _core.BINDING_SCALAR))

    def _typed(self, name: str, value: Any) -> tuple[ItemType, bytes, Packer | None]:
        """A number's type and bytes, and a packer if all that it can pack get that type too."""
        if isinstance(value, _types.TIMES):
            return *_types.as_type(value, self._time_type(name, value), name), None
        if isinstance(value, float) and not isinstance(value, np.generic):
            wanted = _types.float_beside(self._items)
            item, data = _types.of_float(value, wanted)
            if self._text.syntax.direct_comparisons:
                self._round_where_compared(name, item)
            return item, data, PACKERS[float, item] if item is wanted else None
        is_integer = isinstance(value, int | np.integer)
        if is_integer and self._needs_128_bits(name, int(value)):
            return WIDEST["int128"], int(value).to_bytes(16, "little", signed=True), None
        item, data = _types.of_scalar(value, name)
        if is_integer and U64 in (item, *self._items):
            return item, data, None
        if isinstance(value, np.generic):
            return item, data, type(value).tobytes
        return item, data, PACKERS[int, I64] if item is I64 else None

    def _time_type(self, name: str, value: Any) -> ItemType:
        """Code sees counts of units, so a time takes the unit of those beside it."""
        scalars = (scalar for item in self._items for _, scalar, _ in _types.scalars_of(item))
        units = {_types.unit_of(scalar) for scalar in scalars if _types.is_time(scalar)}
        if len(units) > 1:
            raise TypeError(
                f"{name} is beside times of several units; use a function, not a string"
            )
        return _types.of_dtype(type(value)("NaT", *units).dtype if units else value.dtype, name)

    def _compared_with(self, name: str) -> list[tuple[Token, ItemType]]:
        """Each use of the name that is directly compared with an item, and that item's type."""
        named, pairs = self._named, self._text.syntax.direct_comparisons
        return [(use, named[to.text]) for use, to in pairs if use.text == name and to.text in named]

    def _round_where_compared(self, name: str, item: ItemType) -> None:
        """As in NumPy, the float16 nearest to 0.1 equals Python's 0.1."""
        for use, other in self._compared_with(name):
            if other.kind == "f" and other.size < item.size:
                self._edits[use] = f"{other.spelling}({name})"

    def _needs_128_bits(self, name: str, value: int) -> bool:
        """Whether C++ would turn a negative number, this or an item, into a huge unsigned one."""
        if -(2**63) <= value < 0:
            return U64 in self._items
        is_huge = 2**63 <= value < 2**64
        return is_huge and any(item.kind == "i" for _, item in self._compared_with(name))

    def edited_text(self) -> str:
        """As the bindings need it."""
        return self._text.syntax.rewritten(self._edits) if self._edits else self._text.text
