"""What a function returns or stores: its type, and the statements that convert it to another."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import _types
from .._types import ItemType
from . import _terms
from ._paths import Refusal
from ._proxies import Record, Vector, describe, is_number, term_of
from ._terms import cast

_COMPOUND = (Record, tuple, list, dict, np.ndarray)


def _labels(value: Any) -> list[str]:
    if isinstance(value, dict):
        return list(value)
    return list(getattr(value, "_fields", None) or (f"f{k}" for k in range(len(value))))


def _parts(value: Any, labels: Sequence[str]) -> list[Any]:
    """A dict's values by name, and anything else's in order."""
    if not isinstance(value, _COMPOUND):
        raise Refusal(f"it gives {describe(value)} for the fields {', '.join(labels)}")
    if len(value) != len(labels) or (isinstance(value, dict) and set(value) != set(labels)):
        given = ", ".join(map(str, value)) if isinstance(value, dict) else f"{len(value)} values"
        raise Refusal(f"it gives {given} for the fields {', '.join(labels)}")
    return [value[label] for label in labels] if isinstance(value, dict) else list(value)


def _field_type(values: Sequence[Any]) -> Any:
    if isinstance(values[0], Vector):
        return _field_type([each for value in values for each in value.flat]), values[0].shape
    return _types.field_dtype(type_of(values))


def type_of(values: Sequence[Any]) -> ItemType:
    """The type that holds each of the values. A tuple or a dict makes a struct."""
    if not isinstance(values[0], _COMPOUND):
        return _terms.common_type([number(value) for value in values])
    for value in values:
        if isinstance(value, Record):
            return value._item
    labels = _labels(values[0])
    if not labels:
        raise Refusal("it gives an empty tuple")
    columns = zip(*(_parts(value, labels) for value in values), strict=True)
    fields = [(label, _field_type(column)) for label, column in zip(labels, columns, strict=True)]
    return _types.of_dtype(np.dtype(fields, align=True), "the result")


def number(value: Any) -> _terms.Term:
    if value is None:
        raise Refusal("it returns nothing, at least on one path")
    if not is_number(value):
        raise Refusal(f"it gives {describe(value)} where a number is needed")
    return term_of(value)


def assignments(
    target: str, item: ItemType, value: Any, shape: tuple[int, ...] = ()
) -> Iterator[str]:
    if shape:
        indices = [f"[{k}]" for k in range(shape[0])]
        parts = [value] * shape[0] if is_number(value) else _parts(value, indices)
        for index, part in zip(indices, parts, strict=True):
            yield from assignments(target + index, item, part, shape[1:])
    elif item.kind != "V":
        yield f"{target} = {cast(number(value), item)};"
    elif isinstance(value, Record) and _types.is_same(value._item, item):
        yield f"{target} = {value._text};"
    else:
        fields = _types.fields_of(item)
        parts = _parts(value, [field.label for field in fields])
        for field, part in zip(fields, parts, strict=True):
            yield from assignments(f"{target}.{field.member}", field.item, part, field.shape)


def returning(item: ItemType, value: Any) -> list[str]:
    if item.kind != "V":
        return [f"return {cast(number(value), item)};"]
    if isinstance(value, Record) and _types.is_same(value._item, item):
        return [f"return {value._text};"]
    return [f"{item.spelling} result{{}};", *assignments("result", item, value), "return result;"]
