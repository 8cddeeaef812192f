"""The proxy of an array that a function indexes."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from .._types import I64, ItemType
from . import _paths, _results, _terms
from ._paths import Refusal
from ._proxies import position, proxy, term_of

_ATOMIC_TYPES = {
    **dict.fromkeys(("int64", "uint64"), "unsigned long long"),
    "int32": "int",
    "uint32": "unsigned",
    "float32": "float",
    "float64": "double",
}


class Table:
    """Indices count as in Python. Outside the array a read gives zero and a write does nothing.

    `bind(is_written)` gives the array's name in code, and `length(axis)` a proxy of its length.
    `leading` are the indices that have been given already, as in the first half of m[i][j].
    """

    _description = "a whole array"

    def __init__(
        self,
        item: ItemType,
        rank: int,
        bind: Callable[[bool], str],
        length: Callable[[int], Any],
        leading: tuple[Any, ...] = (),
    ) -> None:
        self._item, self._rank, self._bind = item, rank, bind
        self._length, self._leading = length, leading
        self.dtype, self.ndim = item.dtype, rank - len(leading)

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(map(self._length, range(len(self._leading), self._rank)))

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    def _indices(self, key: Any) -> tuple[Any, ...]:
        indices = self._leading + (key if isinstance(key, tuple) else (key,))
        if any(isinstance(index, slice) for index in indices):
            raise Refusal("an array is sliced; do that outside the function")
        if len(indices) > self._rank:
            raise Refusal(f"an array of {self._rank} dimensions has {len(indices)} indices")
        return indices

    def _offset(self, indices: tuple[Any, ...]) -> str:
        """Of the item, or -1."""
        if len(indices) < self._rank:
            raise Refusal("a whole row is written; write one item at a time")
        offset = position(indices[0], self._length(0)).text if indices else "0"
        for axis, index in enumerate(indices[1:], 1):
            length = self._length(axis)
            at, stride = position(index, length).text, length.term.text
            inner = f"{offset} < 0 || {at} < 0 ? -1 : {offset} * {stride} + {at}"
            offset = _terms.define(I64, inner).text
        return offset

    def __getitem__(self, key: Any) -> Any:
        indices = self._indices(key)
        if len(indices) < self._rank:
            return Table(self._item, self._rank, self._bind, self._length, indices)
        at, spelling = self._offset(indices), self._item.spelling
        load = f"{at} < 0 ? {spelling}{{}} : {self._bind(False)}[{at}]"
        return proxy(self._item, _paths.current.get().define(spelling, load, is_pure=False))

    def __setitem__(self, key: Any, value: Any) -> None:
        at = self._offset(self._indices(key))
        stores = _results.assignments(f"{self._bind(True)}[{at}]", self._item, value)
        _paths.current.get().emit(f"if ({at} >= 0) {{ {' '.join(stores)} }}")

    def add_at(self, key: Any, value: Any) -> None:
        """As np.add.at: additions to one item all count."""
        word = _ATOMIC_TYPES.get(self._item.name)
        if not word:
            raise Refusal(f"np.add.at needs numbers of 32 or 64 bits, not {self._item.name}")
        at, term = self._offset(self._indices(key)), _terms.cast(term_of(value), self._item)
        add = f"atomicAdd(({word} *){self._bind(True)} + {at}, ({word}){term});"
        _paths.current.get().emit(f"if ({at} >= 0) {add}")

    def __len__(self) -> int:
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(functools.reduce(operator.or_, (each == value for each in self), False))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Refusal(f"an array's {name!r} has no translation; take it outside the function")

    def _refuse(self, *_operands: Any, **_options: Any) -> NoReturn:
        raise Refusal("a whole array is used as a number; index it, as in y[i]")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __array__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __neg__ = __array_ufunc__ = _refuse
