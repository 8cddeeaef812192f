"""One call of a primitive: Python operands become the views and code of its args struct."""

import ctypes
import functools
import math
import operator
import re
from typing import Any

import numpy as np

from . import _abi, _runtime, _types
from ._abi import NO_VIEW, View
from ._arrays import Shape, library_of
from ._exchange import Memory
from ._operands import Code, Column, Computed, Head, Source, first_array, unused_keyword, words_of
from ._place import place_of
from ._types import I64, ItemType

_SCALARS = (int, float, complex, np.generic)
_OPERATORS: dict[str, int] = {
    name: _abi.builtin_operator(name.encode())
    for name in ("sum", "product", "min", "max", "and", "or", "xor")
}
_SPELLINGS = {"sum": r"a\s*\+\s*b", "product": r"a\s*\*\s*b"}
BUILT_IN = frozenset(_OPERATORS.values())
_U8 = _types.BUILTINS["uint8"]


@functools.lru_cache(maxsize=1024)
def _built_in(text: str) -> int | None:
    """The operator's address; 0 for code; None for a lone word or symbol that names none."""
    tidy = text.strip().rstrip(";").rstrip()
    for name, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, tidy):
            return _OPERATORS[name]
    is_lone = re.fullmatch(r"(?!(a|b|true|false)$)([A-Za-z_]\w*|[-+*/&|^<>]+)", tidy)
    return _OPERATORS.get(tidy.lower(), None if is_lone else 0)


@functools.lru_cache(maxsize=1024)
def _texts(text: str, preamble: str) -> tuple[int, int, dict[str, int], _abi.Pins]:
    """The addresses of a code's text, preamble and words, and what keeps them alive."""
    pins = _abi.Pins()
    words = {word: pins.text(word, "a name") for word in words_of(f"{text} {preamble}")}
    return pins.text(text, "code"), pins.text(preamble, "preamble") if preamble else 0, words, pins


def whole_number(value: Any, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 2**63:
        raise ValueError(f"{name} is {number}; it must be from 0 to 2^63 - 1")
    return number


class Items:
    """An input or output: its view, and what Python knows of it."""

    __slots__ = ("array", "item", "n", "n_device", "view")

    def __init__(self, view: View, item: ItemType, n: int, array: Any = None) -> None:
        self.view, self.item, self.n, self.array = view, item, n, array
        self.n_device: View | None = None


def is_ragged(segments: Any) -> bool:
    """Whether the data decide the segments, which may then be empty or leave gaps."""
    return segments is not None and not isinstance(segments, int | np.integer)


def _view_of(memory: Memory, name: str) -> View:
    address, item, shape, strides = memory
    if strides is None:
        return item.address, address, 0, 0, _abi.ARRAY
    if len(shape) != 1:
        raise ValueError(f"{name} has shape {tuple(shape)} and is not contiguous")
    return item.address, address, strides[0], 0, _abi.STRIDED


class Call:
    """Use it in a `with` statement. The first array among `operands` decides where it runs."""

    __slots__ = ("bindings", "place", "unused")

    def __init__(self, bindings: dict[str, Any], *operands: Any) -> None:
        like = operands[0] if operands else None
        library = library_of(like)
        if not library:
            like = first_array((*operands, *bindings.values()))
            library = library_of(like)
        self.place = place_of(like, library)
        self.bindings, self.unused = bindings, set(bindings)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *failure: object) -> None:
        self.place.release()

    def input(self, operand: Any, name: str, n: int | None = None) -> Items:
        """Items to read; `n` is the length that they must have."""
        if isinstance(operand, Head):
            items = self.input(operand.items, name, n)
            items.n_device = self.single(operand.count, f"the count of {name}").view
            return items
        if isinstance(operand, Computed):
            return self._computed(operand, name, n, write=False)
        memory = self.place.memory(operand, name)
        shape = memory.shape
        if len(shape) != 1:
            raise ValueError(
                f"{name} has shape {tuple(shape)}; it must have one dimension. For rows, "
                "flatten it and give their length as `segments`"
            )
        if n is not None and shape[0] != n:
            raise ValueError(f"{name} has length {shape[0]}, but must have length {n}")
        return Items(_view_of(memory, name), memory.item, shape[0])

    def beside(self, first: Items, operand: Any, name: str) -> Items:
        """An input with an item for each of `first`. The count of a head() holds for both."""
        items = self.input(operand, name, first.n)
        if items.n_device and first.n_device not in (None, items.n_device):
            raise ValueError(f"{name} is a head() with another count than the items beside it")
        first.n_device = first.n_device or items.n_device
        return items

    def whole(self, operand: Any, name: str, n: int | None = None) -> Items:
        """An input whose length cannot come from the device."""
        if isinstance(operand, Head):
            raise TypeError(f"{name} cannot be a head()")
        return self.input(operand, name, n)

    def single(self, array: Any, name: str, write: bool = False) -> Items:
        """An array of one item."""
        memory = self.place.memory(array, name, write)
        if math.prod(memory.shape) != 1:
            raise ValueError(f"{name} has shape {tuple(memory.shape)}; it must hold one item")
        return Items((memory.item.address, memory.address, 0, 0, _abi.ARRAY), memory.item, 1, array)

    def output(self, out: Any, name: str, shape: Shape, item: ItemType, dtype: Any = None) -> Items:
        """`out` if it is given, else a new array of `dtype`, or failing that of `item`."""
        if dtype is not None:
            item = _types.of_dtype(dtype, "dtype")
        n = shape[0] if len(shape) == 1 else math.prod(shape)
        if out is None:
            out, (address, stored, _, _) = self.place.new(shape, item)
            return Items((stored.address, address, 0, 0, _abi.ARRAY), item, n, out)
        if isinstance(out, Computed):
            return self._computed(out, name, n, write=True)
        if not shape:
            items = self.single(out, name, write=True)
        else:
            memory = self.place.memory(out, name, write=True)
            if tuple(memory.shape) != shape:
                raise ValueError(f"{name} has shape {tuple(memory.shape)}, but must have {shape}")
            items = Items(_view_of(memory, name), memory.item, n, out)
        if dtype is not None and items.item is not item:
            raise TypeError(f"{name} has dtype {items.item.name}, but `dtype` is {item.name}")
        return items

    def output_like(self, out: Any, name: str, source: Items, shape: Shape | None = None) -> Items:
        """An output for items that are moved, not computed, and so must keep their dtype."""
        items = self.output(out, name, (source.n,) if shape is None else shape, source.item)
        if items.item is not source.item:
            raise TypeError(f"{name} has dtype {items.item.name}, but must have {source.item.name}")
        return items

    def blank(self, result: Items, byte: int = 0) -> None:
        """Fills a new result that the primitive may leave partly unwritten. A byte of 255 is -1."""
        unused, self.unused = self.unused, set()  # they are for the primitive's code
        self.run(
            "transform",
            in_=self.host_value(_U8, bytes([byte])),
            out=(_U8.address, *result.view[1:]),
            n=result.n * _abi.size_of(result.view[0]),
        )
        self.unused = unused

    @property
    def is_planned(self) -> bool:
        """Whether the call stands for those of every smaller length too."""
        return _runtime.thread.prepared is not None

    def may_be_empty(self, items: Items, segments: Any) -> bool:
        """Whether the input, or one of its segments, may have no items."""
        if items.n_device or is_ragged(segments):
            return True
        return segments is None and (not items.n or self.is_planned)

    def value(self, value: Any, name: str, item: ItemType) -> View | None:
        """One value: a host scalar, taken as `item`, or an array that holds one."""
        if value is None:
            return None
        if not isinstance(value, (*_SCALARS, tuple, list)) and library_of(value):
            return self.single(value, name).view
        return self.host_value(*_types.as_type(value, item, name))

    def host_value(self, item: ItemType, data: bytes) -> View:
        return item.address, self.place.pins.address(data), 0, 0, _abi.VALUE

    def table(self, array: Any, name: str, write: bool) -> Memory:
        """Memory that code indexes, and perhaps writes."""
        flags = getattr(array, "flags", None)
        write = write and not isinstance(array, list | tuple | range) and not hasattr(array, "at")
        memory = self.place.memory(array, name, write and getattr(flags, "writeable", True))
        if memory.strides is not None:
            raise ValueError(f"{name} is not contiguous, as an array that code uses must be")
        return memory

    def code(
        self, source: Source | None, seen: tuple[ItemType, ...], n: int = 0, write: bool = False
    ) -> int:
        """The address of a jp_code, or 0. It is given items like `seen`; its columns have `n`."""
        if source is None:
            return 0
        if isinstance(source, str):
            text, preamble, flags, bound = source, "", 0, {}
        elif isinstance(source, Code):
            text, preamble, bound = source.text, source.preamble, dict(source.bindings)
            flags = _abi.COMMUTATIVE if source.commutative else 0
        else:
            raise TypeError(f"code must be a string of CUDA C++, not {type(source).__name__}")
        text_at, preamble_at, words, keeper = _texts(text, preamble)
        for name, value in self.bindings.items():
            if name in words and name not in bound:
                bound[name] = value
                self.unused.discard(name)
        if "T" in words and "T" not in bound:
            flags |= _abi.GENERIC
        pins = self.place.pins
        pins.append(keeper)
        listed = pins.address(self._bind(bound, words, seen, n, write)) if bound else 0
        return pins.address(_abi.CODE.pack(text_at, preamble_at, listed, len(bound), flags))

    def operator(self, source: Source | None, seen: tuple[ItemType, ...]) -> int:
        """As `code`, but a built-in operator where the text names or spells one."""
        if isinstance(source, str):
            text = source
        elif isinstance(source, Code) and not (source.preamble or source.bindings):
            text = source.text
        else:
            return self.code(source, seen)
        found = _built_in(text)
        if found is None and text.strip() not in self.bindings:
            raise ValueError(
                f"the operator {text!r} is no expression of a and b, nor one of the built-in "
                f"{', '.join(_OPERATORS)}"
            )
        return found or self.code(source, seen)

    def _bind(
        self,
        bound: dict[str, Any],
        names: dict[str, int],
        seen: tuple[ItemType, ...],
        n: int,
        write: bool,
    ) -> bytes:
        """The jp_bindings. Arrays come first, since they decide the type of a Python float."""
        packed = b""
        for name, value in bound.items():
            if not isinstance(value, _SCALARS):
                (address, item, _, _), kind = self._bound_array(name, value, n, write)
                packed += _abi.BINDING.pack(names[name], item.address, address, kind)
                seen += (item,)
        floats, pins = _types.float_beside(seen), self.place.pins
        for name, value in bound.items():
            if isinstance(value, _SCALARS):
                item, data = _types.of_scalar(value, name, floats)
                address = pins.address(data)
                packed += _abi.BINDING.pack(names[name], item.address, address, _abi.SCALAR)
        return packed

    def _bound_array(self, name: str, value: Any, n: int, write: bool) -> tuple[Memory, int]:
        if isinstance(value, Column):
            memory = self.table(value.array, name, write=False)
            if n and math.prod(memory.shape) != n:
                shape = tuple(memory.shape)
                raise ValueError(f"column {name} has shape {shape}, but needs length {n}")
            return memory, _abi.COLUMN
        if not library_of(value):
            raise TypeError(f"{name} must be a number or an array, not {type(value).__name__}")
        return self.table(value, name, write), _abi.TABLE

    def _computed(self, operand: Computed, name: str, n: int | None, write: bool) -> Items:
        columns = [b.array for b in operand.code.bindings.values() if isinstance(b, Column)]
        if operand.n is not None:
            if n is not None and operand.n != n:
                raise ValueError(f"{name} has length {operand.n}, but must have length {n}")
            n = whole_number(operand.n, "n")
        elif n is None and columns:
            n = math.prod(np.shape(columns[0]))
        elif n is None:
            raise TypeError(f"{name} is computed and has no column, so it needs `n`")
        item = _types.of_dtype(operand.dtype, name)
        code = self.code(operand.code, (item,) if write else (), n, write)
        return Items((item.address, 0, 0, code, _abi.COMPUTED), item, n, operand)

    def segments(self, segments: Any, n: int) -> tuple[int, Shape]:
        """The address of a jp_segments or 0, and the shape of an output with an item for each."""
        if segments is None:
            return 0, ()
        offsets = begins = ends = NO_VIEW
        length, counted = 0, None
        if isinstance(segments, int | np.integer):
            length = whole_number(segments, "segments")
            if not length:
                raise ValueError("segments is 0; as a length it must be positive")
            count = -(-n // length)
        elif isinstance(segments, tuple) and len(segments) == 2:
            counted = self.input(segments[0], "the begins of the segments")
            count, begins = counted.n, counted.view
            ends = self.beside(counted, segments[1], "the ends of the segments").view
        else:
            counted = self.input(segments, "segments")
            count, offsets = counted.n - 1, counted.view
            if count < 0:
                raise ValueError("segments has length 0; it needs one offset more than segments")
            if isinstance(segments, Head):
                one_less = Code("offsets[0] ? offsets[0] - 1 : 0", offsets=segments.count)
                counted.n_device = self.input(Computed(one_less, np.int64, 1), "segments").view
        on_device = (counted and counted.n_device) or NO_VIEW
        packed = _abi.SEGMENTS.pack(count, *on_device, *offsets, *begins, *ends, length)
        return self.place.pins.address(packed), (count,)

    def counter(self, count: Any) -> Items:
        """The output for a count that the data decide."""
        return self.output(count, "count", (), I64)

    def run(self, name: str, /, **fields: Any) -> None:
        if self.unused:
            raise unused_keyword(min(self.unused))
        primitive, place, thread = _abi.PRIMITIVES[name], self.place, _runtime.thread
        args = primitive.pack(fields)
        if thread.prepared is not None:
            found = _abi.PrepareInfo(ctypes.sizeof(_abi.PrepareInfo))
            _abi.check(_abi.prepare(place.queue.context, args, ctypes.byref(found)))
            thread.prepared.append(found.scratch_bytes)
        elif thread.scratch is not None:
            self._run_with_scratch(primitive, args, thread.scratch)
        elif status := primitive.run(place.queue.handle, args):
            _abi.check(status)
        elif place.must_wait:
            place.settle()

    def _run_with_scratch(self, primitive: _abi.Primitive, args: Any, scratch: Any) -> None:
        address, item, shape, _ = self.table(scratch, "scratch", write=False)
        handle = self.place.queue.handle
        _abi.check(_abi.queue_set_scratch(handle, address, math.prod(shape) * item.size))
        try:
            _abi.check(primitive.run(handle, args))
        finally:
            _abi.queue_set_scratch(handle, None, 0)
        self.place.settle()

    def result(self, items: Items) -> Any:
        return self.place.result(items.array)

    def read(self, counter: Items) -> int:
        """Waits for a count."""
        if self.is_planned:
            return 0
        return self.place.read_count(Memory(counter.view[1], counter.item, (), None))

    def trimmed(self, count: Any, counter: Items, *outputs: Items) -> list[Any]:
        """Outputs cut to the counter's length; whole, with no wait, if the caller gave `count`."""
        length = self.read(counter) if count is None else None
        return [
            each.array
            if isinstance(each.array, Computed)
            else self.place.result(each.array, length)
            for each in outputs
        ]
