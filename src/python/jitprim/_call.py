"""One call of a primitive: Python operands become the views and code of its args struct."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _core, _runtime, _types
from ._arrays import NUMPY, library_of
from ._bindings import SCALARS
from ._checks import check_offsets, check_segments
from ._code import CCode, Coder, check_taken
from ._functions import INPUT, OPERATOR, OUTPUT, Role, arrays_of
from ._host import HostPlace
from ._memory import Shape, View, array_view, computed_view, value_view, view_of
from ._operands import (
    Code,
    Column,
    Computed,
    Head,
    Source,
    arrays_in,
    is_function,
    unused_keyword,
    words_of,
)
from ._place import Place
from ._runtime import HOST
from ._types import U8, ItemType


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


def _place_among(arrays: Iterator[Any]) -> Place:
    """The first array's library, and its GPU unless it has left that open."""
    like = next(arrays, None)
    library = library_of(like) or NUMPY
    device = library.device(like)
    if device == HOST:
        return HostPlace(like, library)
    if library.is_foreign and library.roams(like):
        for array in arrays:
            other = library_of(array) or NUMPY
            if other.device(array) != HOST and not other.roams(array):
                return Place(like, library, other.device(array))
    return Place(like, library, device)


def _reads_segment(operand: Computed) -> bool:
    bound = operand.bound(is_output=False)
    return "segment" in (bound[0].parameters if bound else words_of(operand.code.text))


class Call(Coder):
    """Use it in a `with` statement. The first array that it is given decides where it runs.

    `outputs` are all that the caller gave to be written, or None in their place.
    """

    __slots__ = ("_scatters",)

    def __init__(
        self, bindings: dict[str, Any], inputs: Sequence[Any], outputs: Sequence[Any] = ()
    ) -> None:
        self.bindings, self.unused = bindings, set(bindings)
        self._outputs, self._scatters = outputs, Computed in map(type, outputs)
        library = library_of(inputs[0]) if inputs else None
        if library and not library.is_foreign and (device := library.device(inputs[0])) != HOST:
            self.place = Place(inputs[0], library, device)
        else:
            self.place = _place_among(
                itertools.chain(
                    arrays_in(inputs), arrays_in(outputs, True), arrays_in(bindings.values())
                )
            )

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
        memory = (self._unwritten if self._scatters else self.place.memory)(operand, name)
        shape = memory.shape
        if len(shape) != 1:
            raise ValueError(
                f"{name} has shape {shape}; it must have one dimension. For rows, "
                "flatten it and give their length as `segments`"
            )
        if n is not None and shape[0] != n:
            raise ValueError(f"{name} has length {shape[0]}, but must have length {n}")
        return Items(view_of(memory, name), memory.item, shape[0])

    def beside(self, first: Items, operand: Any, name: str) -> Items:
        """An input with an item for each of `first`. The count of a head() holds for both."""
        items = self.input(operand, name, first.n)
        if items.n_device and first.n_device and items.n_device != first.n_device:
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
        if self._scatters and not write:
            memory = self._unwritten(array, name)
        else:
            memory = self.place.memory(array, name, write)
        if math.prod(memory.shape) != 1:
            raise ValueError(f"{name} has shape {memory.shape}; it must hold one item")
        return Items(array_view(memory.item, memory.pointer), memory.item, 1, array)

    def output(self, out: Any, name: str, shape: Shape, item: ItemType, dtype: Any = None) -> Items:
        """`out` if it is given, else a new array of `dtype`, or failing that of `item`."""
        if dtype is not None:
            item = _types.of_dtype(dtype, "dtype")
        n = shape[0] if len(shape) == 1 else math.prod(shape)
        if n >> 50 and (n > 2**62 or (out is None and n * item.size > 2**62)):
            raise ValueError(f"{name} would have shape {shape}, past the limit of 2^62 bytes")
        if out is None:
            out, memory = self.place.new(shape, item)
            return Items(array_view(item, memory.pointer), item, n, out)
        if isinstance(out, Computed):
            return self._computed(out, name, n, write=True)
        if not shape:
            items = self.single(out, name, write=True)
        else:
            memory = self.place.memory(out, name, write=True)
            if memory.shape != shape:
                raise ValueError(f"{name} has shape {memory.shape}, but must have {shape}")
            items = Items(view_of(memory, name), memory.item, n, out)
        if dtype is not None and items.item is not item:
            raise TypeError(f"{name} has dtype {items.item.name}, but `dtype` is {item.name}")
        return items

    def positions(self, out: Any, name: str, shape: Shape, dtype: Any = None) -> Items:
        """An output of positions or counts."""
        return self.output(out, name, shape, self.place.library.index_type(), dtype)

    def output_like(self, out: Any, name: str, source: Items, shape: Shape | None = None) -> Items:
        """An output for items that are moved, not computed, and so must keep their dtype."""
        items = self.output(out, name, (source.n,) if shape is None else shape, source.item)
        if items.item is not source.item:
            raise TypeError(f"{name} has dtype {items.item.name}, but must have {source.item.name}")
        return items

    def blank(self, result: Items, byte: int = 0) -> None:
        """Fills a new result that the primitive may leave partly unwritten. A byte of 255 is -1."""
        value, out = value_view(U8, bytes([byte])), array_view(U8, result.view["data"])
        self.place.run("transform", {"in_": value, "out": out, "n": result.n * result.item.size})

    def copy(self, source: Items, result: Items) -> None:
        """Fills a new result with the items that a call in place would leave alone."""
        if source.array and _reads_segment(source.array):
            self.blank(result)  # items in no segment have no value
        else:
            fields = {"in_": source.view, "n": source.n, "n_device": source.n_device}
            self.place.run("transform", {"out": result.view, **fields})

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
        if not isinstance(value, (*SCALARS, tuple, list)) and library_of(value):
            return self.single(value, name).view
        return value_view(*_types.as_type(value, item, name))

    def mapped(
        self, source: Source | None, role: Role, items: Items, out: Any, dtype: Any
    ) -> tuple[Items, CCode]:
        """The output and the code of a primitive that computes one item from each."""
        shape = (items.n,)
        seen: tuple[ItemType, ...] = (items.item,)
        if not is_function(source):
            result = self.output(out, "out", shape, items.item, dtype)
            if role is OPERATOR:
                return result, self.operator(source, seen, result.item)
            return result, self.code(source, role, seen, items.n, result.item)
        seen *= 2 if role is OPERATOR else 1
        if out is None and dtype is None:
            bound = self.translated(source, role, seen)
            result = self.output(None, "out", shape, bound[0].item)
        else:
            result = self.output(out, "out", shape, items.item, dtype)
            bound = self.translated(source, role, seen, result.item)
        return result, self.function(bound, items.n)

    def _computed(self, operand: Computed, name: str, n: int | None, write: bool) -> Items:
        if bound := operand.bound(write):
            check_taken(operand.code, bound)
            columns = arrays_of(bound, lambda binding: binding.kind == _core.BINDING_COLUMN)
        else:
            columns = [b.array for b in operand.code.bindings.values() if isinstance(b, Column)]
        if operand.n is not None:
            if n is not None and operand.n != n:
                raise ValueError(f"{name} has length {operand.n}, but must have length {n}")
            n = whole_number(operand.n, "n")
        elif n is None and columns:
            n = math.prod(np.shape(columns[0]))
        elif n is None:
            raise TypeError(f"{name} is computed and has no column, so it needs `n`")
        item = bound[0].item if bound and not write else _types.of_dtype(operand.dtype, name)
        if bound:
            code = self.function(bound, n, writes=write)
        else:
            code = self.code(operand.code, OUTPUT if write else INPUT, (item,) * write, n, item)
        return Items(computed_view(item, code), item, n, operand)

    def segments(self, segments: Any, n: int) -> tuple[dict[str, Any] | None, Shape]:
        """A jp_segments, and the shape of an output with an item for each."""
        if segments is None:
            return None, ()
        if isinstance(segments, int | np.integer):
            length = whole_number(segments, "segments")
            if not length:
                raise ValueError("segments is 0; as a length it must be positive")
            count = -(-n // length)
            return {"count": count, "length": length}, (count,)
        if isinstance(segments, tuple) and len(segments) == 2:
            counted = self.input(segments[0], "the begins of the segments")
            ends = self.beside(counted, segments[1], "the ends of the segments")
            count, views = counted.n, {"begins": counted.view, "ends": ends.view}
            check_segments(self.on_host(segments[0]), self.on_host(segments[1]), n)
        else:
            counted = self.input(segments, "segments")
            count, views = counted.n - 1, {"offsets": counted.view}
            if count < 0:
                raise ValueError("segments has length 0; it needs one offset more than segments")
            check_offsets(self.on_host(segments), n)
            if isinstance(segments, Head):
                one_less = Code("offsets[0] ? offsets[0] - 1 : 0", offsets=segments.count)
                counted.n_device = self.input(Computed(one_less, np.int64, 1), "segments").view
        return {"count": count, "count_device": counted.n_device, **views}, (count,)

    def on_host(self, operand: Any) -> np.ndarray[Any, Any] | None:
        """An input's integers, if they can be checked with no wait."""
        library = self.place.device == HOST and not self.is_planned and library_of(operand)
        if not library:
            return None
        host, item = library.to_numpy(operand, "")
        return host if item.kind in "iu" else None

    def counter(self, count: Any) -> Items:
        """The output for a count that the data decide."""
        return self.positions(count, "count", ())

    def run(self, name: str, /, **fields: Any) -> None:
        if self.unused:
            raise unused_keyword(min(self.unused))
        place = self.place
        place.run(name, fields)
        if (place.must_wait or place.tape) and _runtime.thread.prepared is None:
            place.settle()

    def result(self, items: Items) -> Any:
        return self.place.result(items.array)

    def read(self, counter: Items, instead: str = "give `count=`") -> int:
        """Waits for a count."""
        if self.is_planned:
            return 0
        return int(self.place.read(counter.view["data"], counter.item, 1, instead)[0])

    def trimmed(self, count: Any, counter: Items, *outputs: Items) -> list[Any]:
        """Outputs cut to the counter's length; whole, with no wait, if the caller gave `count`."""
        length = self.read(counter) if count is None else None
        return [
            each.array
            if isinstance(each.array, Computed)
            else self.place.result(each.array, length)
            for each in outputs
        ]
