"""What the folds share: the result's type, the operator, the accumulator and the initial value."""

from typing import Any

import numpy as np

from . import _columns, _types
from ._axes import Lanes
from ._call import Call
from ._coding import _fieldwise
from ._coding._bindings import SCALARS
from ._coding._functions import FOLD, OPERATOR, Bound
from ._coding._operators import BUILT_IN, built_in_name
from ._items import Items
from ._memory import Shape, broadcasts_to, value_view
from ._operands import Code, Column, Source, is_function
from ._places._arrays import library_of
from ._types import ItemType

Output = tuple[Any, str, Shape]  # the caller's `out`, its name, and its shape

_WIDENING = ("sum", "product")


def acc_or_binding(acc: Any, bindings: dict[str, Any]) -> Any:
    """The option `acc`; or None, if it is a number or an array and so the value of a binding."""
    is_value = isinstance(acc, (*SCALARS, Column)) or library_of(acc)
    if isinstance(acc, type | tuple) or not is_value:
        return acc
    bindings["acc"] = acc
    return None


def values_beside(call: Call, keys: Items, values: Any, sets_type: bool) -> Items:
    """An input with an item for each key, or one number for all.

    A Python number that `sets_type` of the result has the dtype that the arrays' library gives it.
    Where `dtype` or `out` does that, the number keeps all of its bits.
    """
    if not isinstance(values, SCALARS):
        return call.beside(keys, values, "values")
    item, data = _types.of_scalar(values, "values")
    if sets_type and not isinstance(values, np.generic):
        real = call.place.library.float_type()
        usual = {
            "i": call.place.library.index_type(),
            "f": real,
            "c": _types.promote(real, _types.BUILTINS["complex64"]),
        }
        item, data = _types.as_type(values, usual.get(item.kind, item), "values")
    return Items("values", item, keys.shape, value_view(item, data))


def commutes(op: Source) -> bool:
    """As far as one can tell without translating a function."""
    return bool(built_in_name(op)) or (isinstance(op, Code) and op.commutative)


def lacks_start(how: dict[str, Any]) -> bool:
    """Whether a fold of no items would have no result."""
    return not (how["init"] or how.get("inits")) and how["op"] not in BUILT_IN


def fold(
    call: Call,
    items: Items,
    op: Source,
    init: Any,
    dtype: Any,
    acc: Any,
    output: Output,
    lanes: Lanes | None = None,
) -> tuple[Items, dict[str, Any]]:
    """The output of the folds of the items, and the args `op`, `init` and `acc`.

    With `lanes`, `init` may have an item for each, and the args then have `inits`.
    """
    acc = chosen = _types.of_acc(acc)
    name, item, identity = built_in_name(op), items.item, None
    if item.form or (name and _types.is_time(item)):
        result, acc = _output_of_fields(call, items, name, dtype, acc, output)
        code, chosen = _operator_of_fields(call, op, name, acc), acc
        identity = _fieldwise.identity(name, acc) if name and init is None else None
    elif is_function(op):
        is_array = init is not None and hasattr(init, "dtype") and library_of(init)
        seen = (item, _types.of_dtype(init.dtype, "init")) if is_array else (item,)
        result, bound = _of_function(call, op, seen, acc, output, dtype)
        code = call.function_operator(op, bound)
        acc = acc if code in BUILT_IN else bound[0].acc
    else:
        usual = call.place.library.sum_type(item) if name in _WIDENING else item
        result = call.output(*output, usual, dtype)
        code = call.operator(op, (item, result.item, acc) if acc else (item, result.item))
    _types.check_units(item, result.item, result.name)
    how = {
        "op": code,
        "init": identity and value_view(acc or item, identity),
        "acc": acc and acc.c_type,
    }
    if init is not None:
        how |= start(
            call, init, chosen if chosen and chosen.dtype is not None else result.item, lanes
        )
    return result, how


def start(call: Call, init: Any, item: ItemType, lanes: Lanes | None) -> dict[str, Any]:
    """The arg `init`, or `inits` if it has an item for each lane."""
    is_listed = isinstance(init, list) and item.kind != "V" and lanes and lanes.segments
    if not is_listed and not call.is_array(init):
        return {"init": call.value(init, "init", item)}
    starts = call.input(_columns.in_order_of(item, init), "init")
    _types.check_units(starts.item, item, "init")
    if item.form:
        starts.see_as(item)
    return {"init": starts.view} if starts.n == 1 else {"inits": for_each_lane(starts, lanes).view}


def for_each_lane(items: Items, lanes: Lanes | None) -> Items:
    """Broadcasts the items to a reduction's shape, with or without `keepdims`."""
    if not lanes or not lanes.segments:
        raise ValueError(f"{items.name} has shape {items.shape}; it must hold one item")
    shape = lanes.reduced(keepdims=len(items.shape) > len(lanes.kept) and lanes.length is not None)
    if not broadcasts_to(items.shape, shape):
        raise ValueError(
            f"{items.name} has shape {items.shape}; it must hold one item, or broadcast to "
            f"{lanes.kept}"
        )
    items.shape = shape
    items.lay_out([part.broadcast(shape) for part in items.parts])
    return lanes.arrange(items)


def _output_of_fields(
    call: Call, items: Items, name: str, dtype: Any, acc: ItemType | None, output: Output
) -> tuple[Items, ItemType]:
    """And the accumulator, to and from which the views then convert."""
    usual = items.item
    if name in _WIDENING:
        usual = _columns.mapped(usual, call.place.library.sum_type)
    result = call.output(*output, usual, dtype)
    if not items.item.form:
        return result, acc or items.item
    acc = acc or _columns.mapped(result.item, _types.accumulator)
    items.see_as(acc)
    result.see_as(acc)
    return result, acc


def _operator_of_fields(call: Call, op: Source, name: str, acc: ItemType) -> Any:
    if name:
        return call.code(Code(_fieldwise.operator(name, acc), commutative=True), OPERATOR, ())
    if is_function(op):
        return call.function_operator(op, call.translated(op, FOLD, (acc,), acc, acc))
    return call.operator(op, tuple(scalar for _, scalar, _ in _types.scalars_of(acc)))


def _of_function(
    call: Call,
    op: Source,
    seen: tuple[ItemType, ...],
    acc: ItemType | None,
    output: Output,
    dtype: Any,
) -> tuple[Items, Bound]:
    if output[0] is not None or dtype is not None:
        result = call.output(*output, seen[0], dtype)
        return result, call.translated(op, FOLD, seen, result.item, acc)
    bound = call.translated(op, FOLD, seen, None, acc)
    item = bound[0].item
    widens = bound[0].built_in in _WIDENING
    return call.output(*output, call.place.library.sum_type(item) if widens else item), bound
