"""The part of a call that turns its functions and strings into jp_codes, with their bindings."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from .. import _core
from .._errors import check_names
from .._memory import Memory, Pointer, Shape, broadcasts_to, column_binding
from .._operands import (
    Code,
    Column,
    Computed,
    Source,
    arrays_in,
    not_code,
    unused_keyword,
)
from .._places._arrays import library_of
from .._places._place import Place
from .._recording import Reader
from .._types import C128, F64, ItemType
from . import _fieldwise
from ._bindings import SCALARS, Bindings, Text, text_of
from ._functions import EQUAL, LESS, OPERATOR, Bound, Role, arrays_of, bind
from ._operators import OPERATORS, built_in, plain_text

# A jp_code as _core.pack takes it, a built-in operator, or None.
CCode: TypeAlias = Any


def contiguous(memory: Memory, name: str) -> Memory:
    if memory.strides is not None:
        raise ValueError(f"{name} is not contiguous, as an array that code may write must be")
    return memory


def check_taken(code: Code, bound: Bound) -> None:
    if unused := code.bindings.keys() - bound[0].keywords:
        raise unused_keyword(min(unused))


def _tables_of(out: Computed) -> Iterable[Any]:
    if bound := out.bound(is_output=True):
        return arrays_of(bound, lambda binding: binding.is_written)
    return arrays_in(each for each in out.code.bindings.values() if not isinstance(each, Column))


class Coder:
    """`bindings` are the call's keywords, and `unused` those that no code has taken yet."""

    __slots__ = ("_outputs", "bindings", "place", "unused")

    _outputs: Sequence[Any]
    bindings: dict[str, Any]
    place: Place
    unused: set[str]

    def _unwritten(self, array: Any, name: str, is_table: bool = False) -> Memory:
        """The array's memory, or a copy if reading it would race with the call's writes.

        A table is read anywhere and a scatter writes anywhere. Other overlaps are for C to judge.
        """
        place = self.place
        written: list[Any] = []
        for out in self._outputs:
            if isinstance(out, Computed):
                written += _tables_of(out)
            elif is_table:
                written += arrays_in((out,))
        if any(place.overlaps(array, name, each) for each in written):
            return place.snapshot(array, name)
        return place.memory(array, name)

    def code(
        self,
        source: Source | None,
        role: Role,
        seen: tuple[ItemType, ...],
        shape: Shape | None = None,
        gives: ItemType | None = None,
    ) -> CCode:
        """The code is given items like `seen`, and its columns broadcast to `shape`."""
        if source is None and role is EQUAL and seen[0].kind == "V":
            source = _fieldwise.equality(seen[0])
        if source is None:
            return None
        if isinstance(source, str):
            text, flags, bound = text_of(source, ""), 0, {}
        elif isinstance(source, Code) and isinstance(source.text, str):
            text, bound = text_of(source.text, source.preamble), dict(source.bindings)
            flags = _core.COMMUTATIVE if source.commutative else 0
        else:
            seen *= 2 if role in (LESS, EQUAL) else 1
            translated = self.translated(source, role, seen, gives)
            return self.function(translated, shape, writes=role.is_statement)
        taken = [name for name in self.bindings if name in text.names and name not in bound]
        bound |= {name: self.bindings[name] for name in taken}
        self.unused.difference_update(taken)
        for names, message in text.syntax.misreadings:
            if names <= bound.keys():
                raise ValueError(message)
        if "T" in text.names and "T" not in bound:
            flags |= _core.GENERIC
        if not bound:
            return text.text, text.preamble or None, None, 0, flags
        is_named = seen and role is not OPERATOR  # an operator's a and b may have a wider type
        named = {name: seen[0] for name in "abxv" if name not in bound} if is_named else {}
        widest = (F64,) if gives is F64 or gives is C128 else ()
        bindings = Bindings(text, seen + widest, named)
        self._bind_arrays(bindings, text, bound, shape, role.is_statement)
        for name, value in bound.items():
            if isinstance(value, SCALARS):
                bindings.add_scalar(name, value, self.place.recording if name in taken else None)
        return bindings.edited_text(), text.preamble or None, bindings.listed, len(bound), flags

    def translated(
        self,
        source: Any,
        role: Role,
        seen: tuple[ItemType, ...],
        gives: ItemType | None = None,
        acc: ItemType | None = None,
    ) -> Bound:
        """Of a function, or of a Code that holds one."""
        if isinstance(source, Code):
            function: Any = source.text
            bound = bind(function, self.bindings | source.bindings, role, seen, gives, acc)
            check_taken(source, bound)
            bound, taken = bound._replace(source=source), bound[0].keywords - source.bindings.keys()
        elif callable(source):
            bound = bind(source, self.bindings, role, seen, gives, acc)
            taken = bound[0].keywords
        else:
            raise not_code(source)
        self.unused -= taken
        if recording := self.place.recording:
            for name in taken:
                recording.take_keyword(name, self.bindings[name])
            self._first_slot(bound)
        return bound

    def _first_slot(self, bound: Bound) -> int | None:
        """Of the function's values, if the call is being recorded."""
        translation, values, source = bound
        if not (recording := self.place.recording):
            return None
        is_held = isinstance(source, Code)
        reader = Reader(
            0, translation.read_code if is_held else translation.read, translation.packers
        )
        return recording.function(source, source.text if is_held else source, reader, values)

    def function(
        self, bound: Bound, shape: Shape | None = None, flags: int = 0, writes: bool = False
    ) -> CCode:
        """The code of a translated function."""
        translation, values, _ = bound
        first, listed = self._first_slot(bound), []
        for k, (name, label, kind, item, pack, is_written) in enumerate(translation.bindings):
            if kind == _core.BINDING_SCALAR:
                data = Pointer(pack(values[k]), None if first is None else first + k)
            elif kind == _core.BINDING_COLUMN:
                listed.append(column_binding(name, self._column(values[k], label, shape), label))
                continue
            elif is_written:
                data = contiguous(self.place.memory(values[k], label, write=True), label).pointer
            else:
                data = self._read_table(values[k], label, among_writes=writes).pointer
            listed.append((name, item.c_type, data, kind))
        return translation.text, translation.preamble or None, listed, len(listed), flags

    def operator(
        self, source: Source | None, seen: tuple[ItemType, ...], gives: ItemType | None = None
    ) -> CCode:
        """As `code` for a text, but a built-in operator where the text names or spells one."""
        text = source if isinstance(source, str) else plain_text(source)
        found = False if text is None else built_in(text)
        if found is None and str(text).strip() not in self.bindings:
            raise ValueError(
                f"the operator {text!r} is no expression of a and b, nor one of the built-in "
                f"{', '.join(OPERATORS)}"
            )
        return found or self.code(source, OPERATOR, seen, gives=gives)

    def function_operator(self, source: Source, bound: Bound) -> CCode:
        """As `function`, but a built-in operator where the function is one."""
        flags = _core.COMMUTATIVE if isinstance(source, Code) and source.commutative else 0
        return OPERATORS.get(bound[0].built_in) or self.function(bound, flags=flags)

    def _bind_arrays(
        self,
        bindings: Bindings,
        text: Text,
        bound: dict[str, Any],
        shape: Shape | None,
        write: bool,
    ) -> None:
        check_names(len(bound), "names to bind")
        for name, value in bound.items():
            if isinstance(value, Column):
                bindings.add_column(name, self._column(value.array, name, shape))
            elif not isinstance(value, SCALARS):
                bindings.add_table(name, self._table(value, name, text, write))

    def _column(self, array: Any, name: str, shape: Shape | None) -> Memory:
        """If it or the shape has one dimension, the same number of items will do too."""
        memory = self._unwritten(array, name)
        if shape is None or not all(shape):
            return memory
        if broadcasts_to(memory.shape, shape):
            return memory.broadcast(shape)
        if 1 not in (len(shape), len(memory.shape)) or math.prod(memory.shape) != math.prod(shape):
            needs = f"length {shape[0]}" if len(shape) == 1 else f"to broadcast to {shape}"
            raise ValueError(f"column {name} has shape {memory.shape}, but needs {needs}")
        return memory

    def _read_table(self, array: Any, name: str, among_writes: bool) -> Memory:
        """Code indexes a table as if it had no gaps, so one that has them is copied."""
        memory = (
            self.place.memory(array, name) if among_writes else self._unwritten(array, name, True)
        )
        return memory if memory.strides is None else self.place.snapshot(array, name)

    def _table(self, array: Any, name: str, text: Text, write: bool) -> Memory:
        if not library_of(array):
            raise TypeError(f"{name} must be a number or an array, not {type(array).__name__}")
        if not write:
            return self._read_table(array, name, among_writes=False)
        may_write = text.syntax.may_write(name)
        memory = self.place.open_table(array, name, may_write)
        if memory.strides is None or may_write:
            return contiguous(memory, name)
        return self.place.snapshot(array, name)
