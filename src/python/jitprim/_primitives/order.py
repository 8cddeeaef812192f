"""The order of sorts, merges, searches and groups. NaN and NaT are the greatest.

It is the built-in one, or `less`, which says whether a goes strictly before b, or
gives one item's key. Structs, and so tuples and dicts of arrays, are ordered by their fields, or by
those that `order` names; a name that starts with - descends.
"""

import re
from collections.abc import Sequence
from typing import Any

from .. import _types
from .._call import Call
from .._coding import _fieldwise
from .._coding._fieldwise import Key
from .._coding._functions import LESS
from .._items import Items
from .._types import ItemType

Fields = str | Sequence[str] | None


def _keys(item: ItemType, order: Fields) -> list[Key]:
    """The numbers by which such items are ordered."""
    keys = [Key(*each) for each in _types.scalars_of(item)]
    if not order:
        return keys
    fields = _types.fields_of(item) if item.kind == "V" else []
    members, chosen = {field.label: field.member for field in fields}, []
    for name in [order] if isinstance(order, str) else order:
        label = name if name in members else name.removeprefix("-")
        if label not in members:
            raise ValueError(f"order: dtype {item.name} has no field {label!r}")
        within = (key for key in keys if re.match(rf"\.{members[label]}\b", key.path))
        chosen += [key._replace(descends=label != name) for key in within]
    return chosen


def order_args(
    call: Call, items: Items, descending: bool, less: Any, order: Fields
) -> dict[str, Any]:
    keys = _keys(items.item, order) if order or less is None else []
    if less is None and any(_types.is_time(key.item) for key in keys):
        less, keys = _fieldwise.comparator(keys), []
    fields = [(key.item.c_type, key.offset, key.descends) for key in keys if key.path]
    return {
        "descending": descending,
        "less": call.code(less, LESS, (items.item,)),
        "fields": {"fields": fields, "count": len(fields)} if fields else None,
    }
