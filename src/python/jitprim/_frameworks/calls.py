"""What the rules for gradients and batches need to know of a call, and of its array library."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .. import _columns
from .._coding._later_options import bind_later_options
from .._operands import Array, Head
from .._places._arrays import library_of
from .templates import Template, build, primitive


class Arrays(NamedTuple):
    """`xp` is torch or jax.numpy. The rest is what those two spell differently."""

    xp: Any
    detach: Callable[[Array], Array]
    arange: Callable[[int, Array], Array]  # on that array's device
    astype: Callable[[Array, Any], Array]
    take_along_axis: Callable[[Array, Array, int], Array]
    conj: Callable[[Array], Array]  # as the library's gradients of complex products need it


@functools.cache
def _inner(name: str) -> tuple[Callable[..., Any], inspect.Signature]:
    function = inspect.unwrap(primitive(name))
    return function, inspect.signature(function)


class Arguments(dict[str, Any]):
    """All of a call's, by name and with the defaults. One that the primitive lacks is None."""

    def __init__(self, name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.args, self.keywords = args, keywords
        function, signature = _inner(name)
        args, keywords = bind_later_options(function, args, keywords)
        bound = signature.bind(*args, **keywords)
        bound.apply_defaults()
        super().__init__(bound.arguments)
        self.name, self.bindings = name, self.pop("bindings", {})

    @classmethod
    def of(cls, call: Template, leaves: Any) -> "Arguments":
        return cls(*build(call, leaves))

    def __missing__(self, name: str) -> None:
        return None

    def only(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names if name in self}

    def count(self) -> Array:
        """That of a head() among the items, or None."""
        heads = (
            value for name, value in self.items() if isinstance(value, Head) and name != "segments"
        )
        return next((head.count for head in heads), None)


def is_among(array: Any, arrays: Iterable[Any]) -> bool:
    return any(array is each for each in arrays)


def items_of(operand: Any) -> Any:
    return operand.items if isinstance(operand, Head) else operand


def columns(operand: Any) -> Iterator[Any]:
    """The array, or those of a tuple or dict, also within a head()."""
    return (array for array, _ in _columns.columns_of(items_of(operand), ""))


def is_stored(operand: Any) -> bool:
    """Whether it is made of a framework's arrays, and so of no computed() or list."""
    return all(library_of(each) and hasattr(each, "dtype") for each in columns(operand))


def map_columns(change: Callable[[Array], Any], operand: Any) -> Any:
    if isinstance(operand, Head):
        return Head(map_columns(change, operand.items), operand.count)
    if not _columns.is_columns(operand):
        return change(operand)
    if isinstance(operand, dict):
        return {name: map_columns(change, member) for name, member in operand.items()}
    return getattr(operand, "_make", tuple)(map_columns(change, member) for member in operand)


def broadcast(arrays: Arrays, operand: Any) -> Any:
    """Gives all of its columns one shape."""
    shape = arrays.xp.broadcast_shapes(*(each.shape for each in columns(operand)))
    return map_columns(lambda each: arrays.xp.broadcast_to(each, shape), operand)


def axes_of(axis: Any, rank: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(rank))
    return tuple(each % rank for each in (axis if isinstance(axis, tuple | list) else (axis,)))
