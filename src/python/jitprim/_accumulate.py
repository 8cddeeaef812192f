"""What the folds share: the result's type, the operator, the accumulator and the initial value."""

from typing import Any

from . import _types
from ._arrays import library_of
from ._bindings import SCALARS
from ._call import Call, Items
from ._functions import FOLD, Bound
from ._memory import Shape
from ._operands import Column, Source, is_function
from ._operators import BUILT_IN, OPERATORS, WIDENING, built_in, plain_text
from ._types import ItemType

Output = tuple[Any, str, Shape]  # the caller's `out`, its name, and its shape


def acc_or_binding(acc: Any, bindings: dict[str, Any]) -> Any:
    """The option `acc`; or None, if it is a number or an array and so the value of a binding."""
    if isinstance(acc, type) or not (isinstance(acc, (*SCALARS, Column)) or library_of(acc)):
        return acc
    bindings["acc"] = acc
    return None


def fold(
    call: Call, item: ItemType, op: Source, init: Any, dtype: Any, acc: Any, output: Output
) -> tuple[Items, dict[str, Any]]:
    """The output of the folds of such items, and the args `op`, `init` and `acc`."""
    acc = chosen = _types.of_acc(acc)
    if isinstance(op, str) or not is_function(op):
        text = plain_text(op) if item.kind in "biu" else None
        widens = text and built_in(text) in WIDENING
        result = call.output(*output, call.place.library.sum_type(item) if widens else item, dtype)
        code = call.operator(op, (item, result.item, acc) if acc else (item, result.item))
    else:
        is_array = init is not None and hasattr(init, "dtype") and library_of(init)
        seen = (item, _types.of_dtype(init.dtype, "init")) if is_array else (item,)
        result, bound = _of_function(call, op, seen, acc, output, dtype)
        code = call.function_operator(op, bound)
        acc = acc if code in BUILT_IN else bound[0].acc
    if init is not None:
        init = call.value(
            init, "init", chosen if chosen and chosen.dtype is not None else result.item
        )
    return result, {"op": code, "init": init, "acc": acc and acc.c_type}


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
    widens = OPERATORS.get(bound[0].built_in) in WIDENING
    item = call.place.library.sum_type(bound[0].item) if widens else bound[0].item
    return call.output(*output, item), bound
