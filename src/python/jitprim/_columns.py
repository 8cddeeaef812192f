"""Tuples and dicts of arrays: arrays of structs whose fields are held apart, as columns.

The type of such items has a `form`, which says how the columns are nested and in what.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import _types
from ._memory import Memory, View, column_binding, computed_view
from ._places._arrays import library_of
from ._types import Form, ItemType


def is_columns(operand: Any) -> bool:
    """A tuple of numbers, or of such tuples, is one array."""
    if not isinstance(operand, tuple):
        return isinstance(operand, dict)
    first = operand[0] if operand else None
    return is_columns(first) if isinstance(first, tuple | dict) else bool(library_of(first))


def columns_of(operand: Any, name: str) -> Iterator[tuple[Any, str]]:
    """Each array, with its name in messages."""
    if not is_columns(operand):
        yield operand, name
        return
    for key, member in operand.items() if isinstance(operand, dict) else enumerate(operand):
        yield from columns_of(member, f"{name}[{key!r}]")


def type_of(operand: Any, items: Iterator[ItemType], name: str) -> ItemType:
    """`items` are the types of its columns."""
    if not is_columns(operand):
        return next(items)
    members = _types.members_of(operand, name)
    return _types.struct_of(operand, {key: type_of(members[key], items, name) for key in members})


def in_order_of(item: ItemType, operand: Any) -> Any:
    """A dict with the struct's keys, in the order of its fields. Anything else stays as it is."""
    labels = [field.label for field in _types.fields_of(item)] if item.kind == "V" else None
    if isinstance(operand, dict) and labels and operand.keys() == set(labels):
        return {label: operand[label] for label in labels}
    return operand


def _members(item: ItemType) -> Iterator[tuple[_types.Field, ItemType]]:
    """Each field, and its type with its own form."""
    forms = item.form.members if item.form else ()
    for field, form in zip(_types.fields_of(item), forms, strict=True):
        yield field, _types.with_form(field.item, form)


@functools.cache
def paths_of(item: ItemType) -> tuple[tuple[str, ItemType], ...]:
    """Each column's way from the struct in code, such as .f0, and its type."""
    if not item.form:
        return (("", item),)
    return tuple(
        (f".{field.member}{path}", leaf)
        for field, member in _members(item)
        for path, leaf in paths_of(member)
    )


def assemble(item: ItemType, columns: Iterator[Any]) -> Any:
    if not item.form:
        return next(columns)
    named = {field.label: assemble(member, columns) for field, member in _members(item)}
    holder: Any = item.form.holder
    return named if holder is dict else getattr(holder, "_make", holder)(named.values())


def disassemble(item: ItemType, holder: Any) -> Iterator[Any]:
    if not item.form:
        yield holder
        return
    values = holder.values() if isinstance(holder, dict) else holder
    for (_, member), value in zip(_members(item), values, strict=True):
        yield from disassemble(member, value)


@functools.cache
def as_columns(item: ItemType) -> ItemType:
    """The same struct with a form: a tuple if its fields are f0, f1 and so on, else a dict."""
    fields = _types.fields_of(item) if item.kind == "V" and not item.form else []
    if not fields or any(field.shape for field in fields):
        return item
    is_tuple = all(field.label == f"f{k}" for k, field in enumerate(fields))
    members = tuple(as_columns(field.item).form for field in fields)
    return _types.with_form(item, Form(tuple if is_tuple else dict, members))


def mapped(item: ItemType, change: Callable[[ItemType], ItemType]) -> ItemType:
    """The type whose columns have the changed types."""
    changed = [change(leaf) for _, leaf in paths_of(item)]
    if changed == [leaf for _, leaf in paths_of(item)]:
        return item
    return _types.of_dtype(assemble(item, map(_types.field_dtype, changed)), "dtype")


def view_of_columns(item: ItemType, parts: Sequence[Memory], name: str, write: bool) -> View:
    """Each column is converted to or from its field's type."""
    paths = [path for path, _ in paths_of(item)]
    if len(paths) != len(parts):
        raise TypeError(f"{name} has {len(parts)} arrays, but must have {len(paths)}")
    if write:
        text = "; ".join(f"c{k} = v{path}" for k, path in enumerate(paths))
    else:
        loads = "".join(f"r{path} = c{k}; " for k, path in enumerate(paths))
        text = f"{{ {item.spelling} r{{}}; {loads}return r; }}"
    bindings = [column_binding(f"c{k}", part, name, write) for k, part in enumerate(parts)]
    return computed_view(item, (text, None, bindings, len(bindings)))
