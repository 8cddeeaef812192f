"""What can be given in place of a plain string or array."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from . import _types
from ._coding import _functions
from ._coding._functions import INPUT, OUTPUT, Bound, Function
from ._columns import columns_of, is_columns
from ._errors import check_names, checked_text
from ._places._arrays import library_of

# An array of NumPy, PyTorch, CuPy or JAX, or any with DLPack or __cuda_array_interface__.
Array: TypeAlias = Any
# An array, a tuple or dict of them, a computed(), or a head() of any of those.
Input: TypeAlias = Any
# A length that all segments have, an array of offsets, or a pair of arrays (begins, ends).
Segments: TypeAlias = Any
DType: TypeAlias = Any
# The `out` of two results.
Pair: TypeAlias = tuple[Array, Array] | None
Marked = TypeVar("Marked", bound=Callable[..., Any])


@functools.lru_cache(maxsize=1024)
def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def unused_keyword(name: str) -> TypeError:
    return TypeError(f"got the keyword {name!r}, which is no option and which no code uses")


def not_code(value: Any) -> TypeError:
    return TypeError(f"code must be a function or a string of CUDA C++, not {type(value).__name__}")


def constant_result(function: Marked) -> Marked:
    """As torch.compiler.assume_constant_result: TorchDynamo calls it, where it would trace it."""
    vars(function)["_dynamo_marked_constant"] = True
    return function


@constant_result
def check_used(names: Collection[str], text: str, preamble: str = "") -> None:
    """A keyword that the text does not name is most likely a misspelt option."""
    checked_text(text, "code")
    checked_text(preamble, "preamble")
    check_names(len(names), "names to bind")
    for name in names:
        if name not in words_of(f"{text} {preamble}"):
            raise unused_keyword(name)


class Code:
    """An operator or predicate with more than its text or its function.

    `preamble` holds helper functions. `commutative` lets a reduction take items out of order.
    Other keywords are bindings of this code alone, whatever options the primitive has.
    """

    def __init__(
        self,
        text: str | Function,
        /,
        *,
        preamble: str = "",
        commutative: bool = False,
        **bindings: Any,
    ) -> None:
        if not isinstance(text, str) and not callable(text):
            raise not_code(text)
        if not isinstance(preamble, str):
            raise TypeError(f"preamble must be a string of CUDA C++, not {type(preamble).__name__}")
        if preamble and callable(text):
            raise TypeError("a function has no preamble; its helpers are the functions it calls")
        if commutative not in (True, False):
            raise TypeError(f"commutative must be True or False, not {commutative!r}")
        if isinstance(text, str):
            check_used(tuple(bindings), text, preamble)
        self.text, self.preamble, self.commutative = text, preamble, commutative
        self.bindings = bindings

    def with_bindings(self, more: dict[str, Any]) -> "Code":
        merged = Code(self.text, preamble=self.preamble, commutative=self.commutative)
        merged.bindings = self.bindings | more
        return merged


Source: TypeAlias = Function | str | Code


def is_function(source: Any) -> bool:
    return callable(source.text if isinstance(source, Code) else source)


@dataclass(frozen=True, eq=False)
class Column:
    array: Array


@dataclass(frozen=True, eq=False)
class Computed:
    code: Code
    dtype: DType
    n: int | tuple[int, ...] | None

    def bound(self, is_output: bool) -> Bound | None:
        """Its function's translation; None if it has a text."""
        function, given = self.code.text, self.code.bindings
        if isinstance(function, str):
            return None
        item = None if self.dtype is None else _types.of_dtype(self.dtype, "dtype")
        if not is_output:
            return _functions.bind(function, given, INPUT, (), item)._replace(source=self.code)
        if item is None:
            raise TypeError("a computed output needs the dtype of its values")
        return _functions.bind(function, given, OUTPUT, (item,))._replace(source=self.code)


@dataclass(frozen=True, eq=False)
class Head:
    items: Input
    count: Array


class NewCount:
    """What a primitive gets in place of count=True. Its Call fills this in."""

    def __init__(self) -> None:
        self.counter: Any = None
        self.results: list[Any] = []  # the outputs that the primitive gives
        self.array: Array = None  # of the counter, unless that is among them

    def beside(self, result: Any) -> Any:
        if self.array is None:
            return result
        return (result, self.array) if len(self.results) == 1 else (*result, self.array)


def column(array: Array) -> Column:
    """A binding that stands for the array's item at `i`, where a plain array would be a table."""
    return Column(array)


def computed(
    text: Source, /, dtype: DType = None, n: int | tuple[int, ...] | None = None, **bindings: Any
) -> Computed:
    """Items that are never stored: a function of `i`, or as `out` one that takes `v` and `i`.

    `dtype` is by default what an input's function gives, and `n`, a length or a shape, that to
    which its columns broadcast. Keywords bind scalars, tables and columns.
    """
    code = text if isinstance(text, Code) else Code(text)
    if isinstance(code.text, str):
        if dtype is None:
            raise TypeError("computed() needs a dtype, unless it is given a function")
        check_used(tuple(bindings), code.text, code.preamble)
    return Computed(code.with_bindings(bindings), dtype, n)


def head(items: Input, count: Array) -> Head:
    """The first `count` items, where `count` is an array of one integer on the device."""
    if isinstance(items, Head):
        raise TypeError("items is a head() already")
    return Head(items, count)


def outputs(out: Any, count: int = 2) -> tuple[Array, ...]:
    """`out` of a function with several results. Any of them may be None."""
    if out is None:
        return (None,) * count
    if not isinstance(out, tuple | list) or len(out) != count:
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    return tuple(out)


def arrays_in(operands: Iterable[Any], are_outputs: bool = False) -> Iterator[Array]:
    for operand in operands:
        if isinstance(operand, Computed) and (bound := operand.bound(are_outputs)):
            yield from _functions.arrays_of(bound, lambda _: True)
        elif isinstance(operand, Computed):
            yield from arrays_in(operand.code.bindings.values())
        elif isinstance(operand, Head):
            yield from arrays_in((operand.items, operand.count))
        elif isinstance(operand, Column):
            yield from arrays_in((operand.array,))
        elif is_columns(operand):
            yield from arrays_in(array for array, _ in columns_of(operand, ""))
        elif operand is not None and library_of(operand):
            yield operand
