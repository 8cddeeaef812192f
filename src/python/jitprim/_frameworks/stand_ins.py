"""Runs a call on arrays with only a shape and a dtype, to learn its results and launches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _runtime, _types
from .._errors import ReadOnlyError
from .._memory import Memory, Pointer, Shape
from .._places._arrays import NUMPY, Library, library_of
from .._places._place import Place
from .._types import ItemType
from .templates import Splitter, Template, run

_SLOT_BYTES = 2**48  # made-up addresses lie so far apart, and so never overlap


class StandIn:
    """`slot` is its place among the arrays of the call: those that were given, and then the new."""

    def __init__(self, slot: int, shape: Shape, item: ItemType) -> None:
        self.slot, self.shape, self.item = slot, shape, item
        self.dtype = item.name if item.dtype is None else item.dtype

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("the call reads an array on the host, which it cannot while it is traced")


class Launch(NamedTuple):
    name: str
    fields: dict[str, Any]


class Trace(Place):
    """Notes what a call does. `constants` holds the host arrays that it reads, by their slots."""

    def __init__(self, library: Library) -> None:
        self.like, self.library, self.device = None, library, 0
        self.recording = self.tape = None
        self.must_wait = False
        self.pins = []
        self.arrays: list[StandIn] = []
        self.constants: dict[int, np.ndarray[Any, Any]] = {}
        self.written: list[int] = []
        self.launches: list[Launch] = []

    def add(self, shape: Shape, item: ItemType) -> StandIn:
        self.arrays.append(StandIn(len(self.arrays), shape, item))
        return self.arrays[-1]

    def _constant(self, array: Any, name: str) -> StandIn:
        if library_of(array) is not NUMPY:
            raise TypeError(
                f"{name} must be an array of the tracing library, not {type(array).__name__}"
            )
        host, item = NUMPY.to_numpy(array, name)
        self.constants[len(self.arrays)] = host
        return self.add(host.shape, item)

    def memory(self, array: Any, name: str, write: bool = False) -> Memory:
        if write and (self.library.is_immutable or not isinstance(array, StandIn)):
            raise ReadOnlyError(name, "is immutable" + "; give count=True" * (name == "count"))
        given = array if isinstance(array, StandIn) else self._constant(array, name)
        if write and given.slot not in self.written:
            self.written.append(given.slot)
        return _memory_of(given)

    def open_table(self, array: Any, name: str, may_write: bool) -> Memory:
        return self.memory(array, name, may_write)

    def temporary(self, size: int) -> Pointer:
        return self.new((-(-size // 4),), _types.BUILTINS["int32"])[1].pointer

    def new(self, shape: Shape, item: ItemType) -> tuple[Any, Memory]:
        self.library.check_dtype(item)
        made = self.add(shape, item)
        return made, _memory_of(made)

    def run(self, name: str, fields: dict[str, Any]) -> None:
        self.launches.append(Launch(name, fields))

    def result(self, array: Any, length: int | None = None) -> Any:
        return array

    def read(self, pointer: Pointer, item: ItemType, n: int, instead: str) -> NoReturn:
        raise TypeError(f"{DEPENDS_ON_DATA}; {instead}")

    def release(self) -> None:
        pass


DEPENDS_ON_DATA = (
    "the length of this call's result depends on the data, so it cannot be traced as it is"
)


def _memory_of(array: StandIn) -> Memory:
    return Memory(
        Pointer((array.slot + 1) * _SLOT_BYTES, array.slot), array.item, array.shape, None
    )


class Traced(NamedTuple):
    trace: Trace
    given: int  # how many of its arrays
    result: Template
    results: list[StandIn]  # the leaves of that


def trace(
    library: Library, call: Template, leaves: Sequence[Any], shape_of: Callable[[Any], Shape | None]
) -> Traced:
    """The leaves that have a shape are replaced with stand-ins, which get the first slots."""
    place = Trace(library)
    shapes = map(shape_of, leaves)
    leaves = [
        leaf if shape is None else place.add(shape, _types.of_dtype(leaf.dtype, "an array"))
        for leaf, shape in zip(leaves, shapes, strict=True)
    ]
    given, results = len(place.arrays), Splitter((StandIn,))
    with _runtime.thread.diverted(place=place):
        result = results.split(run(call, leaves))
    return Traced(place, given, result, results.leaves)
