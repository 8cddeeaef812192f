"""Sizes that a framework keeps dynamic while it traces a call."""

import itertools
import operator
from collections.abc import Callable, Collection
from typing import Any

import numpy as np


def _arithmetic(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def method(self: "Size", other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        pair = (other, self) if is_reflected else (self, other)
        return Size(operation(*map(int, pair)), operation(*map(symbol_of, pair)))

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Any:
    def method(self: "Size", other: Any) -> Any:
        return (
            bool(operation(self.symbol, symbol_of(other)))
            if isinstance(other, int)
            else NotImplemented
        )

    return method


class Size(int):
    """A dynamic size: the int that it is now, which any code can use, and the framework's symbol.

    Arithmetic keeps both, so a result's shape has symbols. A comparison is put to the symbol, and
    the framework then compiles again if its answer changes.
    """

    symbol: Any

    def __new__(cls, value: int, symbol: Any) -> "Size":
        made = super().__new__(cls, value)
        made.symbol = symbol
        return made

    def __neg__(self) -> "Size":
        return Size(-int(self), -self.symbol)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __floordiv__, __rfloordiv__ = (
        _arithmetic(operator.floordiv),
        _arithmetic(operator.floordiv, True),
    )
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = int.__hash__


def symbol_of(size: int) -> Any:
    return size.symbol if isinstance(size, Size) else size


def broadcast_shapes(shapes: Collection[tuple[int, ...]]) -> tuple[int, ...]:
    """As NumPy's, but a Size stays one."""
    np.broadcast_shapes(*shapes)
    aligned = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return tuple(next((size for size in sizes if size != 1), 1) for sizes in aligned)[::-1]
