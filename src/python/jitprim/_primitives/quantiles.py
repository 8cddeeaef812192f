"""Medians and quantiles as NumPy defines them, from the items that jp_nth finds.

Each quantile asks for a window of one item or two neighbours. Floats ask for the last window too,
since a NaN there makes every result of its lane a NaN.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core, _types
from .._axes import Axes, Lanes, across
from .._call import Call
from .._dispatch import primitive
from .._errors import one_of
from .._items import Items
from .._memory import Pointer, Shape, array_view, computed_view, value_view
from .._operands import Array, Input
from .._types import F32, F64, I64, ItemType

Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]
Floats = np.ndarray[Any, np.dtype[np.float64]]

# A quantile lies `weight` of the way from item `skip` of the window at `rank` to its last item.
_PICK = _types.struct_dtype("Pick", rank="i8", skip="i8", weight="f8")
_PICKS_AT_ONCE = 64
_PICKS = _types.struct_dtype("Picks", all=(_PICK, (_PICKS_AT_ONCE,)))

_LOOK_UP = """
int64_t q = i / lanes, lane = i % lanes;
const {key} *items = found + lane / inner * each * inner + lane % inner;
{key} a = items[(q * width + picks[q].skip) * inner], b = items[(q * width + width - 1) * inner];
if ({key} last = items[(each - 1) * inner]; last != last)
    return T(last);
"""
_ITEM = "return a;"
_MEAN = "return width == 1 ? T(a) : T((T(a) + T(b)) / 2);"
# Each step is rounded as NumPy's is.
_INTERPOLATION = """
T gap = T({gap});
double t = picks[q].weight;
return t < 0.5 ? T(T(a) + T(gap * T(t))) : T(T(b) - T(gap * T(1 - t)));
"""


class _Request(NamedTuple):
    places: Floats  # in a sorted lane, for each result; a fraction lies between two items
    formula: str
    item: ItemType  # of the results


def _open(call: Call, x: Input, axis: Axes) -> tuple[Items, Lanes, int]:
    keys = call.whole(x, "x")
    if keys.item.kind not in "biuf":
        raise TypeError(f"x has dtype {keys.item.name}; it must hold real numbers")
    lanes = across(call, keys, axis, commutes=True, keeps_layout=axis is not None)
    if not lanes.length:
        where = "" if axis is None else f" along axis {axis}"
        raise ValueError(f"x has shape {keys.shape}; with no items{where} it has no quantiles")
    return keys, lanes, lanes.length


def _widest_float(call: Call) -> ItemType:
    return F64 if call.place.library.index_type().size == 8 else F32


def _picks(request: _Request, length: int, width: int, checks_last: bool) -> np.ndarray[Any, Any]:
    places = request.places.ravel()
    picks = np.zeros(len(places) + checks_last, _PICK)
    picks["rank"] = length - width
    wanted, below = picks[: len(places)], np.floor(places).astype(np.int64)
    wanted["rank"] = np.minimum(below, length - width)
    wanted["skip"], wanted["weight"] = below - wanted["rank"], places - below
    return picks


def _send(call: Call, picks: np.ndarray[Any, Any]) -> Pointer:
    """They travel as the arguments of kernels, which needs no wait and can be captured."""
    item = _types.of_dtype(_PICKS, "q")
    starts = range(0, picks.nbytes, item.size)
    pointer, data = call.place.temporary(len(starts) * item.size), picks.tobytes()
    for start in starts:
        value = value_view(item, data[start : start + item.size].ljust(item.size, b"\0"))
        out = array_view(item, pointer.shifted(start))
        call.place.run("transform", {"in_": value, "out": out, "n": 1})
    return pointer


def _code(keys: Items, formula: str, found: Pointer, picks: Pointer, **sizes: int) -> Any:
    key = keys.item.spelling
    gap = f"{key}(b - a)" if keys.item.kind == "f" else "uint64_t(b) - uint64_t(a)"
    bindings = [
        ("found", keys.item.c_type, found, _core.BINDING_TABLE),
        ("picks", _types.of_dtype(_PICK, "q").c_type, picks, _core.BINDING_TABLE),
        *(
            (name, I64.c_type, np.int64(size).tobytes(), _core.BINDING_SCALAR)
            for name, size in sizes.items()
        ),
    ]
    text = (_LOOK_UP + formula).format(key=key, gap=gap)
    return text, None, bindings, len(bindings), _core.GENERIC


def _answer(
    call: Call, keys: Items, lanes: Lanes, request: _Request, shape: Shape, out: Array
) -> Array:
    result = call.output(out, "out", (*request.places.shape, *shape), request.item)
    if result.item.kind != "f" and request.item.kind == "f":
        raise TypeError(
            f"out has dtype {result.item.name}, but the results are {request.item.name}"
        )
    if not result.n:
        return call.result(result)
    count = result.n // request.places.size
    length = keys.n // count
    is_between = request.formula is _INTERPOLATION or (request.places % 1).any()
    width = min(2, length) if is_between else 1
    picks = _picks(request, length, width, keys.item.kind == "f")
    table, each = _send(call, picks), len(picks) * width
    found = call.place.temporary(count * each * keys.item.size)
    ranks = array_view(I64, table) | {"stride": _PICK.itemsize, "kind": _core.VIEW_STRIDED}
    call.place.run(
        "nth",
        {
            "keys": keys.view,
            "keys_out": array_view(keys.item, found),
            "n": keys.n,
            "ranks": ranks,
            "rank_count": len(picks),
            "k": width,
            "segments": lanes.segments,
        },
    )
    inner = (lanes.segments or {}).get("inner") or 1
    code = _code(
        keys, request.formula, found, table, lanes=count, inner=inner, each=each, width=width
    )
    call.run("transform", in_=computed_view(request.item, code), out=result.view, n=result.n)
    return call.result(result)


@primitive
def median(x: Input, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """The middle item, or the mean of the middle two, as numpy.median gives it, with no sort.

    It is a NaN if any item is. That of integers is a float64.
    """
    with Call({}, (x,), (out,)) as call:
        keys, lanes, length = _open(call, x, axis)
        item = keys.item if keys.item.kind == "f" else _widest_float(call)
        request = _Request(np.array((length - 1) / 2), _MEAN, item)
        return _answer(call, keys, lanes, request, lanes.reduced(keepdims), out)


def _fractions(call: Call, q: Any) -> np.ndarray[Any, Any]:
    call.place.note_host_read(q, "q")
    if hasattr(q, "tolist") and not isinstance(q, np.ndarray | np.generic):
        q = q.tolist()
    given = np.asarray(q)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"q must be a number or an array of numbers, not {q!r}")
    if (outside := given[~((given >= 0) & (given <= 1))]).size:
        raise ValueError(f"q has {outside[0]}; each must be from 0 to 1")
    return given


def _interpolated_type(call: Call, item: ItemType, q: Any) -> ItemType:
    """NumPy's: a Python number leaves a float's type alone, and an array's joins it."""
    if item.kind == "f" and type(q) in (int, float):
        return item
    if item.kind == "f" and isinstance(q, np.ndarray | np.generic) and q.dtype == np.float32:
        return _types.joined(item, F32)
    return _widest_float(call)


def _places(fractions: Floats, length: int, method: str) -> Floats:
    exact = fractions * (length - 1)
    if method == "midpoint":
        return np.asarray((np.floor(exact) + np.ceil(exact)) / 2)
    rounded = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}.get(method, np.positive)
    return np.asarray(rounded(exact))


@primitive
def quantile(
    x: Input,
    q: Any,
    axis: Axes = None,
    method: Method = "linear",
    *,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """What lies the fraction `q` of the way through the sorted items, as numpy.quantile gives it.

    `q` is a number from 0 to 1, or a list or array of them, whose shape then leads the result's.
    Up to 11 of them take about one read of x, and more take a sort. An array of them is read on
    the host. The result is a NaN if any item is.
    """
    chosen = one_of(Method, method, "method")
    with Call({}, (x,), (out,)) as call:
        keys, lanes, length = _open(call, x, axis)
        fractions = _fractions(call, q)
        places = _places(fractions.astype(np.float64), length, chosen)
        request = _Request(places, _ITEM, keys.item)
        if chosen == "midpoint" or (chosen == "linear" and fractions.dtype.kind == "f"):
            request = _Request(places, _INTERPOLATION, _interpolated_type(call, keys.item, q))
        return _answer(call, keys, lanes, request, lanes.reduced(keepdims), out)
