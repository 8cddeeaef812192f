"""Typed C++ expressions, and NumPy's rules for converting and promoting them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _types
from .._coding._fieldwise import NAT
from .._types import BF16, BOOL, C128, F16, F32, F64, I64, U64, ItemType
from . import _paths
from ._paths import Refusal


class Term(NamedTuple):
    """A number in code. A weak one is a Python number, which takes the type of its neighbour."""

    item: ItemType
    text: str
    is_weak: bool = False
    constant: Any = None  # a literal's value; it has no text until it has a type
    fits: Callable[[ItemType], bool] | None = None  # for an int that the host knows


def limits(item: ItemType) -> range:
    """The values of an integer type."""
    bits = 8 * item.size
    return range(2**bits) if item.kind == "u" else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def type_of(number: Any) -> tuple[ItemType, bool]:
    """A host number's type, and whether it is weak."""
    if isinstance(number, np.generic):
        return _types.of_dtype(number.dtype, "a number"), False
    if isinstance(number, int):
        return BOOL if isinstance(number, bool) else U64 if number >= 2**63 else I64, True
    return F64 if isinstance(number, float) else C128, True


def literal(number: Any) -> Term:
    item, is_weak = type_of(number)
    if is_weak and item.kind in "iu":
        return Term(item, "", True, int(number), lambda other: int(number) in limits(other))
    return Term(item, "", is_weak, number)


def define(item: ItemType, expression: str, is_weak: bool = False) -> Term:
    return Term(item, _paths.current.get().define(item.spelling, expression), is_weak)


def part_type(item: ItemType) -> ItemType:
    """Of a complex type's two parts."""
    return F64 if item is C128 else F32


def _spell_float(number: Any, item: ItemType) -> str:
    with np.errstate(over="ignore"):
        value = float((item.dtype or np.dtype("f4")).type(number))
    if not math.isfinite(value):
        return f"{item.spelling}({'NAN' if value != value else '-' * (value < 0) + 'INFINITY'})"
    text = repr(value) if item is F64 else repr(float(f"{value:.9g}")) + "f"
    return f"{item.spelling}({text})" if item.size == 2 or text[0] == "-" else text


def _spell(number: Any, item: ItemType) -> str:
    if _types.is_time(item):
        return _spell(np.array(number, item.dtype).view("i8")[()], I64)
    if isinstance(number, _types.TIMES):
        return _spell(np.array(number).view("i8")[()], item)
    if item.kind == "b":
        return "true" if number else "false"
    if item.kind == "c":
        parts = (_spell_float(part, part_type(item)) for part in (number.real, number.imag))
        return f"{item.spelling}({', '.join(parts)})"
    if item.kind == "f":
        return _spell_float(number.real, item)
    values = limits(item)
    value = (int(number.real) - values.start) % (values.stop - values.start) + values.start
    digits = str(value) if abs(value) < 2**63 else f"{value % 2**64}ull"
    return digits if item.name == "int32" and value >= 0 else f"{item.spelling}({digits})"


def _in_units(term: Term, item: ItemType) -> str:
    """Only a finer unit will do, and months and years have no fixed length."""
    source, target = _types.unit_of(term.item), _types.unit_of(item)
    if source == target or source[0] == "generic":
        return term.text
    if not np.can_cast(np.timedelta64(1, source).dtype, np.timedelta64(1, target).dtype):
        raise Refusal(f"{term.item.name} is used as {item.name}; convert it outside the function")
    factor = np.timedelta64(1, source) // np.timedelta64(1, target)
    return f"({term.text} == {NAT} ? {NAT} : {term.text} * {factor}ll)"


def cast(term: Term, item: ItemType) -> str:
    """The term as that type. As in NumPy, a Python int must fit it."""
    if item.kind in "iu" and term.fits and not term.fits(item):
        which = "a captured int" if term.constant is None else f"the int {term.constant}"
        raise Refusal(f"{which} is out of bounds for {item.name}; widen the other operand")
    if term.constant is not None:
        return _spell(term.constant, item)
    if term.item is item:
        return term.text
    if _types.is_time(term.item) and _types.is_time(item):
        return _in_units(term, item)
    is_half = term.item.kind == "f" and term.item.size == 2 and item is not F32
    return f"{item.spelling}({f'float({term.text})' if is_half else term.text})"


def _stand_in(term: Term) -> Any:
    """What NumPy's promotion takes for the term. float16 plays bfloat16, which it lacks."""
    if term.is_weak and term.item is not BOOL:
        return {"f": float, "c": complex}.get(term.item.kind, int)
    return term.item.dtype or F16.dtype


def _from_numpy(dtype: Any, terms: Sequence[Term]) -> ItemType:
    item, given = _types.of_dtype(dtype, "a result"), [term.item for term in terms]
    if item is F16 and BF16 in given:
        return F32 if F16 in given else BF16
    return item


def signature(ufunc: np.ufunc, terms: Sequence[Term]) -> list[ItemType]:
    """The types in which NumPy takes those operands, and then its result's."""
    given = [_stand_in(term) for term in terms]
    if all(term.is_weak for term in terms):
        given = [term.item.dtype for term in terms]
        if all(term.item.kind in "iu" for term in terms):
            given = [(U64 if any(term.item is U64 for term in terms) else I64).dtype] * len(terms)
    try:
        dtypes = ufunc.resolve_dtypes((*given, None))
    except TypeError:
        names = " and ".join(term.item.name for term in terms)
        raise Refusal(f"NumPy has no {ufunc.__name__} of {names}") from None
    return [_from_numpy(dtype, terms) for dtype in dtypes]


def _promoted(first: Term, second: Term) -> Term:
    has_time = _types.is_time(first.item) or _types.is_time(second.item)
    item = signature(np.maximum if has_time else np.add, (first, second))[-1]
    return Term(item, "", first.is_weak and second.is_weak)


def common_type(terms: Sequence[Term]) -> ItemType:
    """The type of a value that may be any of the terms."""
    strong_first = sorted(terms, key=lambda term: term.is_weak)
    item = functools.reduce(_promoted, strong_first).item
    if item.kind in "iu" and not all(term.fits(item) for term in terms if term.fits):
        return common_type([Term(term.item, "") for term in terms])
    return item
