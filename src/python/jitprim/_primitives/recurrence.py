"""The first-order linear recurrence, as one scan of the maps h -> a * h + b."""

from typing import Any

from .. import _core, _types
from .._accumulate import for_each_lane
from .._axes import Axis, Lanes, along
from .._call import Call, common_shape
from .._coding._bindings import SCALARS
from .._dispatch import primitive
from .._items import Items
from .._memory import Shape, View, column_binding, computed_view
from .._operands import Array, DType
from .._types import BUILTINS, C128, F64, ItemType

_COMPOSE = "{ T r; r.f0 = a.f0 * b.f0; r.f1 = a.f1 * b.f0 + b.f1; return r; }"
# A product of many scales may overflow where a loop, whose state is 0 there, meets no infinity.
_COMPOSE_FLOATS = """{
    T r;
    r.f0 = (isinf(a.f0) && b.f0 == 0) || (a.f0 == 0 && isinf(b.f0)) ? 0 : a.f0 * b.f0;
    r.f1 = a.f1 == 0 && isinf(b.f0) ? b.f1 : a.f1 * b.f0 + b.f1;
    return r;
}"""


def _array(call: Call, operand: Any, name: str) -> Items | None:
    """None for a number."""
    if isinstance(operand, SCALARS):
        return None
    items = call.whole(operand, name)
    if not items.parts or items.item.kind not in "biufc":
        raise TypeError(f"{name} must be a number or an array of numbers")
    return items


def _result_type(call: Call, arrays: list[Items], numbers: list[Any]) -> ItemType:
    """As in NumPy, a Python number changes the kind of the result but not its width."""
    item = _types.promote(arrays[0].item, arrays[-1].item)
    for number in numbers:
        if hasattr(number, "dtype"):
            item = _types.promote(item, _types.of_dtype(number.dtype, "a number"))
        elif isinstance(number, complex):
            item = _types.promote(item, BUILTINS["complex64"])
        elif isinstance(number, float) and item.kind in "biu":
            item = call.place.library.float_type()
    return call.place.library.sum_type(item) if item.kind == "b" else item


def _accumulator(*items: ItemType) -> ItemType:
    """Integers are unsigned, and too wide for C to promote them, so that they wrap around."""
    kinds = {item.kind for item in items}
    if kinds <= set("biu"):
        return BUILTINS["uint64" if any(item.size == 8 for item in items) else "uint32"]
    is_double = any(item in (F64, C128) for item in items)
    if "c" in kinds:
        return BUILTINS["complex128" if is_double else "complex64"]
    return BUILTINS["float64" if is_double else "float32"]


def _binding(name: str, operand: Any, items: Items | None, shape: Shape, item: ItemType) -> Any:
    """An array as a column of that shape, or a number as that type."""
    if items:
        return column_binding(name, items.parts[0].broadcast(shape), name)
    item, data = _types.as_type(operand, item, name)
    return name, item.c_type, data, _core.BINDING_SCALAR


def _maps(pair: ItemType, scale: str, offset: str, bindings: list[Any]) -> View:
    text = f"{{ {pair.spelling} r; r.f0 = {scale}; r.f1 = {offset}; return r; }}"
    return computed_view(pair, (text, None, bindings, len(bindings)))


def _start(call: Call, init: Any, lanes: Lanes, pair: ItemType, item: ItemType) -> dict[str, View]:
    if init is None:
        return {}
    starts = _array(call, init, "init")
    is_one = not starts or starts.n == 1
    if starts and not is_one:
        for_each_lane(starts, lanes)
    binding = _binding("init", init, starts, starts.shape if starts else (), item)
    return {"init" if is_one else "inits": _maps(pair, "1", "init", [binding])}


@primitive
def recurrence(
    a: Any,
    b: Any,
    *,
    axis: Axis = -1,
    init: Any = None,
    reverse: bool = False,
    dtype: DType = None,
    out: Array = None,
) -> Array:
    """h[t] = a[t] * h[t - 1] + b[t] along an axis; with `reverse`, from h[t + 1].

    a and b broadcast together, and either may be a number. The h before the first is `init`, or 0:
    a number, or an array that broadcasts to the other axes. It takes one pass and no temporary
    array, and computes 16-bit floats as float32.
    """
    with Call({}, (b, a), (out,)) as call:
        scales, offsets = _array(call, a, "a"), _array(call, b, "b")
        arrays = [items for items in (scales, offsets) if items]
        if not arrays:
            raise TypeError("a and b are both numbers; one must be an array")
        shape = common_shape([(items.name, items.shape) for items in arrays])
        numbers = [each for each in (a, b, init) if isinstance(each, SCALARS)]
        item = _result_type(call, arrays, numbers)
        lanes = along(call, Items("a and b", item, shape, arrays[0].parts), axis)
        result = call.output(out, "out", lanes.shape, item, dtype)
        if not result.parts or result.item.kind not in "biufc":
            raise TypeError("out must be an array of numbers")

        acc = _accumulator(item, result.item)
        pair = _types.of_dtype((acc.dtype, acc.dtype), "dtype")
        number = _types.joined(item, result.item) if acc.kind == "u" else acc
        steps = [_binding("a", a, scales, shape, number), _binding("b", b, offsets, shape, number)]
        store = column_binding("h", result.parts[0], "out", is_written=True)
        call.run(
            "scan",
            in_=_maps(pair, "a", "b", steps),
            out=computed_view(pair, ("h = v.f1", None, [store], 1)),
            n=result.n,
            segments=lanes.segments,
            op=(_COMPOSE_FLOATS if acc.kind == "f" else _COMPOSE, None, None, 0, _core.GENERIC),
            reverse=reverse,
            **_start(call, init, lanes, pair, number),
        )
        return call.result(result)
