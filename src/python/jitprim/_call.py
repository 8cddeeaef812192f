"""One call of a primitive: Python operands become the views and code of its args struct."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _columns, _core, _runtime, _types
from ._checks import check_offsets, check_segments
from ._coding._bindings import SCALARS
from ._coding._code import CCode, Coder, check_taken
from ._coding._functions import INPUT, OPERATOR, OUTPUT, Role, arrays_of
from ._columns import columns_of, is_columns
from ._errors import OVERLAPS_ITSELF, ReadOnlyError
from ._items import Items
from ._memory import Memory, Shape, View, array_view, computed_view, value_view
from ._operands import (
    Code,
    Column,
    Computed,
    Head,
    NewCount,
    Source,
    arrays_in,
    is_function,
    unused_keyword,
    words_of,
)
from ._places._arrays import NUMPY, library_of
from ._places._host import HostPlace
from ._places._place import Place
from ._runtime import HOST
from ._sizes import Size, broadcast_shapes
from ._types import U8, ItemType


def whole_number(value: Any, name: str) -> int:
    try:
        number = value if isinstance(value, Size) else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 2**63:
        raise ValueError(f"{name} is {number}; it must be from 0 to 2^63 - 1")
    return number


def common_shape(named: Sequence[tuple[str, Shape]]) -> Shape:
    """That to which arrays of those names and shapes broadcast."""
    shapes = {shape for _, shape in named}
    try:
        return shapes.pop() if len(shapes) == 1 else broadcast_shapes(shapes)
    except ValueError:
        listed = ", ".join(f"{name} has shape {shape}" for name, shape in named)
        raise ValueError(f"the arrays do not broadcast together: {listed}") from None


def _check_shape(name: str, shape: Shape, wanted: Shape | None) -> None:
    if wanted is None or shape == wanted:
        return
    if len(shape) == len(wanted) == 1:
        raise ValueError(f"{name} has length {shape[0]}, but must have length {wanted[0]}")
    raise ValueError(f"{name} has shape {shape}, but must have shape {wanted}")


def shape_of(out: Any) -> Shape:
    """Of an array, or of the first in a tuple or dict."""
    return tuple(np.shape(next(columns_of(out, ""))[0]))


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

    __slots__ = ("_new_count", "has_computed_output")

    def __init__(
        self, bindings: dict[str, Any], inputs: Sequence[Any], outputs: Sequence[Any] = ()
    ) -> None:
        self.bindings, self.unused = bindings, set(bindings)
        self._outputs, self.has_computed_output = outputs, Computed in map(type, outputs)
        self._new_count: NewCount | None = None
        library = library_of(inputs[0]) if inputs else None
        if _runtime.thread.place:
            self.place = _runtime.thread.place
        elif library and not library.is_foreign and (device := library.device(inputs[0])) != HOST:
            self.place = Place(inputs[0], library, device)
        else:
            self.place = _place_among(
                itertools.chain(
                    arrays_in(inputs), arrays_in(outputs, True), arrays_in(bindings.values())
                )
            )

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        count, self._new_count = self._new_count, None
        try:
            if count and not failure and count.counter not in count.results:
                count.array = self.result(count.counter)
        finally:
            self.place.release()

    def _read(self, array: Any, name: str) -> Memory:
        return (self._unwritten if self.has_computed_output else self.place.memory)(array, name)

    def input(self, operand: Any, name: str, shape: Shape | None = None) -> Items:
        """Items to read, which must have the shape if one is given."""
        if isinstance(operand, Head):
            items = self.input(operand.items, name, shape)
            items.n_device = self.single(operand.count, f"the count of {name}").view
            return items
        if isinstance(operand, Computed):
            return self._computed(operand, name, shape, write=False)
        if is_columns(operand):
            named = [(label, self._read(each, label)) for each, label in columns_of(operand, name)]
            item = _columns.type_of(operand, (part.item for _, part in named), name)
            own = common_shape([(label, part.shape) for label, part in named])
            parts = [part.broadcast(own) for _, part in named]
        else:
            parts = [self._read(operand, name)]
            _, item, own, _ = parts[0]
        _check_shape(name, own, shape)
        return Items(name, item, own, parts)

    def beside(self, first: Items, operand: Any, name: str) -> Items:
        """An input with an item for each of `first`. The count of a head() holds for both."""
        items = self.input(operand, name, first.shape)
        if items.n_device and first.n_device and items.n_device != first.n_device:
            raise ValueError(f"{name} is a head() with another count than the items beside it")
        first.n_device = first.n_device or items.n_device
        return items

    def whole(self, operand: Any, name: str, shape: Shape | None = None) -> Items:
        """An input whose length cannot come from the device."""
        if isinstance(operand, Head):
            raise TypeError(f"{name} cannot be a head()")
        return self.input(operand, name, shape)

    def vector(self, operand: Any, name: str) -> Items:
        """As `whole`, for an input that would mean something else if it were flattened."""
        items = self.whole(operand, name)
        if len(items.shape) != 1:
            raise ValueError(f"{name} has shape {items.shape}; it must have one dimension")
        return items

    def single(self, array: Any, name: str) -> Items:
        """An array of one item, to read."""
        memory = self._read(array, name)
        if math.prod(memory.shape) != 1:
            raise ValueError(f"{name} has shape {memory.shape}; it must hold one item")
        return Items(name, memory.item, (), [memory], array)

    def _new(self, name: str, shape: Shape, item: ItemType) -> Items:
        if item.kind == "V" and not self.place.library.has_structs:
            item = _columns.as_columns(item)
        if not item.form:
            array, memory = self.place.new(shape, item)
            return Items(name, item, shape, [memory], array, is_output=True)
        made = [self.place.new(shape, leaf) for _, leaf in _columns.paths_of(item)]
        array = _columns.assemble(item, (array for array, _ in made))
        return Items(name, item, shape, [memory for _, memory in made], array, is_output=True)

    def _written(self, array: Any, name: str, shape: Shape) -> Memory:
        memory = self.place.memory(array, name, write=True)
        if not shape and math.prod(memory.shape) != 1:
            raise ValueError(f"{name} has shape {memory.shape}; it must hold one item")
        if shape and memory.shape != shape:
            raise ValueError(f"{name} has shape {memory.shape}, but must have {shape}")
        if memory.overlaps_itself():
            raise ReadOnlyError(name, OVERLAPS_ITSELF)
        return memory

    def output(self, out: Any, name: str, shape: Shape, item: ItemType, dtype: Any = None) -> Items:
        """`out` if it is given, else a new array of `dtype`, or failing that of `item`."""
        if dtype is not None:
            item = _types.of_dtype(dtype, "dtype")
        n = math.prod(shape)
        if n >> 50 and (n > 2**62 or (out is None and n * item.size > 2**62)):
            raise ValueError(f"{name} would have shape {shape}, past the limit of 2^62 bytes")
        if out is None:
            return self._new(name, shape, item)
        if isinstance(out, Computed):
            return self._computed(out, name, shape, write=True)
        out = _columns.in_order_of(item, out) if isinstance(out, dict) else out
        parts = [self._written(each, label, shape) for each, label in columns_of(out, name)]
        own = _columns.type_of(out, (part.item for part in parts), name)
        if dtype is not None and not _types.is_same(own, item):
            raise TypeError(f"{name} has dtype {own.name}, but `dtype` is {item.name}")
        return Items(name, own, shape, parts, out, is_output=True)

    def positions(self, out: Any, name: str, shape: Shape, dtype: Any = None) -> Items:
        """An output of positions or counts."""
        return self.output(out, name, shape, self.place.library.index_type(), dtype)

    def output_like(self, out: Any, name: str, source: Items, shape: Shape | None = None) -> Items:
        """An output for items that are moved, not computed, and so must keep their dtype.

        It is by default flat.
        """
        items = self.output(out, name, (source.n,) if shape is None else shape, source.item)
        if not _types.is_same(items.item, source.item):
            raise TypeError(f"{name} has dtype {items.item.name}, but must have {source.item.name}")
        return items

    def blank(self, result: Items, byte: int = 0) -> None:
        """Fills a new result that the primitive may leave partly unwritten. A byte of 255 is -1."""
        for part in result.parts:
            views = {"in_": value_view(U8, bytes([byte])), "out": array_view(U8, part.pointer)}
            self.place.run("transform", {**views, "n": part.bytes()})

    def copy(self, source: Items, result: Items) -> None:
        """Fills a new result with the items that a call in place would leave alone."""
        if not source.parts and _reads_segment(source.array):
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

    @staticmethod
    def is_array(value: Any) -> bool:
        """Where a value may stand, a list or a tuple of numbers is one: that of a struct."""
        return all(
            library_of(each) and not isinstance(each, (*SCALARS, list, tuple))
            for each, _ in columns_of(value, "")
        )

    def value(self, value: Any, name: str, item: ItemType) -> View | None:
        """One value: a host scalar, taken as `item`, or an array that holds one."""
        if value is None:
            return None
        if self.is_array(value):
            return self.single(value, name).view
        self.place.note_host_read(value, name)
        return value_view(*_types.as_type(value, item, name))

    def mapped(
        self, source: Source | None, role: Role, items: Items, shape: Shape, out: Any, dtype: Any
    ) -> tuple[Items, CCode]:
        """The output and the code of a primitive that computes one item from each."""
        seen: tuple[ItemType, ...] = (items.item,)
        if not is_function(source):
            result = self.output(out, "out", shape, items.item, dtype)
            if role is OPERATOR:
                return result, self.operator(source, seen, result.item)
            return result, self.code(source, role, seen, items.shape, result.item)
        seen *= 2 if role is OPERATOR else 1
        if out is None and dtype is None:
            bound = self.translated(source, role, seen)
            item = _columns.as_columns(bound[0].item) if items.item.form else bound[0].item
            result = self.output(None, "out", shape, item)
        else:
            result = self.output(out, "out", shape, items.item, dtype)
            bound = self.translated(source, role, seen, result.item)
        return result, self.function(bound, items.shape)

    def _computed(self, operand: Computed, name: str, shape: Shape | None, write: bool) -> Items:
        if bound := operand.bound(write):
            check_taken(operand.code, bound)
            columns = arrays_of(bound, lambda binding: binding.kind == _core.BINDING_COLUMN)
        else:
            columns = [b.array for b in operand.code.bindings.values() if isinstance(b, Column)]
        if isinstance(operand.n, tuple):
            own = tuple(whole_number(size, "n") for size in operand.n)
            _check_shape(name, own, shape)
            shape = own
        elif operand.n is not None:
            own = (whole_number(operand.n, "n"),)
            _check_shape(name, own, None if shape is None else (math.prod(shape),))
            shape = own if shape is None else shape
        elif shape is None and columns:
            shape = common_shape([(f"a column of {name}", shape_of(each)) for each in columns])
        elif shape is None:
            raise TypeError(f"{name} is computed and has no column, so it needs `n`")
        item = bound[0].item if bound and not write else _types.of_dtype(operand.dtype, name)
        if bound:
            code = self.function(bound, shape, writes=write)
        else:
            code = self.code(operand.code, OUTPUT if write else INPUT, (item,) * write, shape, item)
        return Items(name, item, shape, computed_view(item, code), operand, write)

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
        return host.ravel() if item.kind in "iu" else None

    def counter(self, count: Any) -> Items:
        """The output for a count that the data decide."""
        if not isinstance(count, NewCount):
            return self.positions(count, "count", ())
        counter = count.counter = self.positions(None, "count", ())
        self._new_count = count
        return counter

    def run(self, name: str, /, **fields: Any) -> None:
        if self.unused:
            raise unused_keyword(min(self.unused))
        place = self.place
        place.run(name, fields)
        if (place.must_wait or place.tape) and _runtime.thread.prepared is None:
            place.settle()

    def result(self, items: Items, length: int | None = None) -> Any:
        """What the caller gets of an output: all of it, or its first `length` items."""
        if self._new_count:
            self._new_count.results.append(items)
        if not items.parts:
            return items.array
        if not items.item.form:
            return self.place.result(items.array, length)
        arrays = _columns.disassemble(items.item, items.array)
        return _columns.assemble(items.item, (self.place.result(each, length) for each in arrays))

    def read(self, counter: Items, instead: str = "give `count=`") -> int:
        """Waits for a count."""
        if self.is_planned:
            return 0
        return int(self.place.read(counter.view["data"], counter.item, 1, instead)[0])

    def trimmed(self, count: Any, counter: Items, *outputs: Items) -> list[Any]:
        """Outputs cut to the counter's length; whole, with no wait, if the caller gave `count`."""
        length = self.read(counter) if count is None else None
        return [self.result(each, length) for each in outputs]
