"""Primitives that treat each position on its own, copies, and your own kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _columns, _types
from .._axes import Axis, along
from .._call import Call, shape_of, whole_number
from .._checks import check_ranges
from .._coding import _fieldwise
from .._coding._code import contiguous
from .._coding._functions import BODIES, MAP, OPERATOR, PREDICATE, arrays_of, bind
from .._coding._syntax import const_parameters
from .._dispatch import primitive
from .._errors import check_names, checked_text
from .._items import Items
from .._memory import View, array_view, value_view
from .._operands import Array, Code, DType, Input, Source, check_used, is_function
from .._types import ItemType


def _convert(items: Items, result: Items) -> None:
    _types.check_units(items.item, result.item, "out")
    if items.item.form:
        items.see_as(result.item)


@primitive
def transform(
    x: Input,
    expression: Source | None = None,
    dtype: DType = None,
    *,
    where: Source | None = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """A function of x and i for each item; with none, the items themselves, as `dtype`.

    The result has the shape of x, to which columns broadcast, and i counts in row-major order.
    Where the predicate `where` of the same x and i is false, `out` is left as it was.
    """
    if where is not None and out is None:
        raise TypeError("`where` leaves some items as they were, so `out` is needed")
    with Call(bindings, (x,), (out,)) as call:
        items = call.input(x, "x")
        result, code = call.mapped(expression, MAP, items, items.shape, out, dtype)
        if expression is None:
            _convert(items, result)
        call.run(
            "transform",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            where=call.code(where, PREDICATE, (items.item,), items.shape),
            op=code,
        )
        return call.result(result)


def _extent(sizes: int | Sequence[int], name: str, rank: int, filler: int) -> tuple[int, ...]:
    given = [
        whole_number(size, name) for size in (sizes if isinstance(sizes, Sequence) else [sizes])
    ]
    if not 1 <= len(given) <= rank:
        raise ValueError(f"{name} has {len(given)} dimensions; it must have from 1 to {rank}")
    return (*given, *[filler] * (rank - len(given)))


@primitive
def for_each(shape: int | Sequence[int], body: Source, /, **bindings: Any) -> None:
    """Run a statement for each index `i` of a shape, whose coordinates are i0 to i3.

    A function takes `i`, or else all the coordinates.
    """
    extent, rank = _extent(shape, "shape", 4, 0), int(np.size(shape))
    own, role = body.bindings if isinstance(body, Code) else {}, BODIES[rank]
    arrays = list(own.values())
    if is_function(body):
        function: Any = body.text if isinstance(body, Code) else body
        arrays = arrays_of(bind(function, bindings | own, role, ()), lambda _: True)
    with Call(bindings, arrays) as call:
        code = call.code(body, role, (), extent[:rank])
        call.run("for_each", body=code, rank=rank, extent=extent)


def _span(item: ItemType) -> ItemType:
    """The type of a difference."""
    if item.kind != "M":
        return item
    return _types.of_dtype(np.timedelta64(0, _types.unit_of(item)).dtype, "x")


@primitive
def adjacent_difference(
    x: Input,
    op: Source | None = None,
    dtype: DType = None,
    *,
    axis: Axis = -1,
    right: bool = False,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """op(x[i], x[i - 1]), or with `right` op(x[i], x[i + 1]). The axis's end is copied."""
    with Call(bindings, (x,), (out,)) as call:
        items = call.input(x, "x")
        lanes = along(call, items, axis)
        if op is None and (items.item.form or _types.is_time(items.item)):
            result = call.output(out, "out", lanes.shape, _columns.mapped(items.item, _span), dtype)
            _convert(items, result)
            code = call.code(_fieldwise.operator("difference", items.seen), OPERATOR, ())
        else:
            result, code = call.mapped(op, OPERATOR, items, lanes.shape, out, dtype)
        call.run(
            "adjacent_difference",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            op=code,
            right=right,
            segments=lanes.segments,
        )
        return call.result(result)


@primitive
def copy_batched(x: Input, starts: Input, lengths: Input, targets: Input, out: Array) -> Array:
    """out[targets[r]:][:lengths[r]] = x[starts[r]:][:lengths[r]], for each range r."""
    with Call({}, (x,), (out,)) as call:
        items, ranges = call.whole(x, "x"), call.input(starts, "starts")
        to, sizes = call.beside(ranges, targets, "targets"), call.beside(ranges, lengths, "lengths")
        result = call.output_like(out, "out", items, shape_of(out))
        if not ranges.n_device:
            check_ranges(call.on_host(starts), call.on_host(lengths), "x", items.n)
            check_ranges(call.on_host(targets), call.on_host(lengths), "out", result.n)
        call.run(
            "copy_batched",
            from_=ranges.view,
            to=to.view,
            lengths=sizes.view,
            n=ranges.n,
            n_device=ranges.n_device,
            in_=items.view,
            out=result.view,
            in_count=items.n,
            out_count=result.n,
        )
        return call.result(result)


@primitive
def copy_strided(x: Array, dtype: DType = None, *, out: Array = None) -> Array:
    """A contiguous copy of an array of any strides, such as a transpose."""
    with Call({}, (x,)) as call:
        items = call.whole(x, "x")
        result = call.output(out, "out", items.shape, items.item, dtype)
        _convert(items, result)
        found = items.parts[0].dimensions() if items.parts and not items.item.form else []
        if 1 <= len(found) <= 4 and not any(step % items.item.size for _, step in found):
            call.run(
                "copy_strided",
                in_=array_view(items.item, items.parts[0].pointer),
                out=result.view,
                extent=[size for size, _ in found],
                rank=len(found),
                in_strides=[step // items.item.size for _, step in found],
            )
        else:
            call.run("transform", in_=items.view, out=result.view, n=items.n)
        return call.result(result)


def _argument(call: Call, value: Any, name: str, may_write: bool) -> View:
    if isinstance(value, np.generic | bool):
        return value_view(*_types.of_scalar(value, name))
    if isinstance(value, int | float):
        wanted = _types.BUILTINS["int32" if isinstance(value, int) else "float32"]
        return value_view(*_types.as_type(value, wanted, name))
    pointer, item, _, _ = contiguous(call.place.open_table(value, name, may_write), name)
    return array_view(item, pointer)


def _definition(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, int | np.integer | np.bool_):
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"{name} is {value}, which an int64_t cannot hold")
        return {"name": name, "value": int(value)}
    return {"name": name, "type": _types.of_dtype(value, name).c_type}


@primitive
def launch(
    source: str,
    entry: str,
    /,
    *arguments: Any,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    shared_bytes: int = 0,
    **definitions: Any,
) -> None:
    """Run the `extern "C" __global__` function `entry` of `source`.

    An array is passed as a pointer, a Python int as int and a float as float; give a NumPy scalar
    for any other type. Other keywords define names at compile time, as dtypes or as integers.
    """
    check_names(len(arguments), "arguments")
    blocks, threads = _extent(grid, "grid", 3, 1), _extent(block, "block", 3, 1)
    with Call({}, arguments) as call:
        check_used(definitions, checked_text(source, "source"))
        read = const_parameters(source, checked_text(entry, "entry"))
        views = [
            _argument(call, value, f"argument {k}", k not in read)
            for k, value in enumerate(arguments)
        ]
        defined = [_definition(*pair) for pair in definitions.items()]
        call.run(
            "launch",
            entry=entry,
            source=source,
            definitions=defined,
            definition_count=len(defined),
            arguments=views,
            argument_count=len(views),
            grid=blocks if all(blocks) else None,
            block=threads,
            shared_bytes=whole_number(shared_bytes, "shared_bytes"),
        )
