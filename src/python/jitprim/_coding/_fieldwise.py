"""Code for the orders and built-in operators that C has only for numbers: of structs and of times.

A time is its count of units, or NaT. As in NumPy, NaT sorts last and makes any arithmetic NaT.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._types import ItemType, field_dtype, is_time, scalars_of

NAT = "(-9223372036854775807ll - 1)"

_EXPRESSIONS = {
    "sum": "{a} + {b}",
    "difference": "{a} - {b}",
    "product": "{a} * {b}",
    "min": "{a} <= {b} || {a} != {a} ? {a} : {b}",
    "max": "{a} >= {b} || {a} != {a} ? {a} : {b}",
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
}
_KINDS = {
    **dict.fromkeys(("sum", "difference"), "biufcm"),
    **dict.fromkeys(("min", "max"), "biufmM"),
    **dict.fromkeys(("and", "or", "xor"), "biu"),
    "product": "biufc",
}


class Key(NamedTuple):
    """A number in a struct that takes part in its order."""

    path: str  # in code, such as .f0
    item: ItemType
    offset: int
    descends: bool = False


def unless_nat(expression: str, a: str, b: str) -> str:
    return f"{a} == {NAT} || {b} == {NAT} ? {NAT} : ({expression})"


def _less(a: str, b: str, item: ItemType) -> str:
    if is_time(item):  # one step down makes NaT the greatest
        return f"int64_t(uint64_t({a}) - 1) < int64_t(uint64_t({b}) - 1)"
    return f"{a} < {b} || ({b} != {b} && {a} == {a})" if item.kind == "f" else f"{a} < {b}"


def comparator(keys: Iterable[Key]) -> str:
    tests = ""
    for path, item, _, descends in keys:
        if item.kind == "c":
            raise TypeError(f"{item.name} has no order, so give `less`")
        a, b = (f"{name}{path}" for name in ("ba" if descends else "ab"))
        tests += f"if ({_less(a, b, item)}) return true; if ({_less(b, a, item)}) return false; "
    return f"{{ {tests}return false; }}"


def equality(item: ItemType) -> str:
    return " && ".join(f"a{path} == b{path}" for path, _, _ in scalars_of(item))


def operator(name: str, item: ItemType) -> str:
    """The built-in operator of that name, or "difference", on each field."""
    stores = ""
    for path, scalar, _ in scalars_of(item):
        if scalar.kind not in _KINDS[name] and (name, scalar.kind) != ("difference", "M"):
            raise TypeError(f"{scalar.name} has no {name}")
        a, b = f"a{path}", f"b{path}"
        value = _EXPRESSIONS[name].format(a=a, b=b)
        stores += f"r{path} = {unless_nat(value, a, b) if is_time(scalar) else value}; "
    return f"{{ {item.spelling} r{{}}; {stores}return r; }}"


def _identity(name: str, item: ItemType) -> Any:
    if name not in ("min", "max", "and"):
        return name == "product"
    if item.kind == "f":
        return np.inf if name == "min" else -np.inf
    if item.kind == "b":
        return name != "max"
    limits = np.iinfo(field_dtype(item))
    return {"min": limits.max, "max": limits.min, "and": limits.min + limits.max}[name]


def identity(name: str, item: ItemType) -> bytes | None:
    """Of a built-in operator. Times have no least or greatest."""
    data = bytearray(item.size)
    for _, scalar, offset in scalars_of(item):
        if is_time(scalar) and name != "sum":
            return None
        if not is_time(scalar):
            value = np.array(_identity(name, scalar), scalar.dtype or np.float32).tobytes()
            data[offset : offset + scalar.size] = value[
                -scalar.size :
            ]  # a bfloat16 is its top half
    return bytes(data)
