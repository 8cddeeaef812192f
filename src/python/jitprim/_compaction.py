"""Primitives whose results have a length that the data decide.

Each waits for that length and gives results cut to it. Given `count`, an array of one integer, it
writes the length there, does not wait, and gives whole arrays: pass head(result, count) on.
"""

from typing import Any

from ._call import Call, Items
from ._operands import Array, DType, Input, Source
from ._types import I64


def _test(call: Call, items: Items, keep: Source | None, flags: Input) -> tuple[Any, int]:
    """The view of the flags, and the predicate, which sees the flags if there are any."""
    if flags is None and keep is None:
        raise TypeError("a predicate or `flags` is needed")
    tested = items if flags is None else call.input(flags, "flags", items.n)
    return flags is not None and tested.view, call.code(keep, tested.item, items.n)


def select(
    x: Input,
    keep: Source | None = None,
    *,
    flags: Input = None,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The items for which `keep`, a predicate of x and i, holds, or whose flag is not zero."""
    with Call(bindings, x, flags, out) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        result = call.output_like(out, "out", items)
        flagged, code = _test(call, items, keep, flags)
        call.run(
            "select",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            flags=flagged,
            keep=code,
            count=counter.view,
        )
        return call.trimmed(count, counter, result)[0]


def argselect(
    x: Input,
    keep: Source = "x != 0",
    *,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The positions of the items that select would keep."""
    with Call(bindings, x, out) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        result = call.output(out, "out", (items.n,), I64)
        call.run(
            "select",
            in_=items.view,
            indices=result.view,
            n=items.n,
            n_device=items.n_device,
            keep=call.code(keep, items.item, items.n),
            count=counter.view,
        )
        return call.trimmed(count, counter, result)[0]


def partition(
    x: Input,
    first: Source | None = None,
    second: Source | None = None,
    *,
    flags: Input = None,
    out: Array = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The items that pass `first`, then those that pass `second`, then the rest, each in order.

    Gives that array and the size of each part but the last, and does not wait.
    """
    with Call(bindings, x, flags, out) as call:
        items = call.input(x, "x")
        result = call.output_like(out, "out", items)
        flagged, code = _test(call, items, first, flags)
        sizes = [call.counter(None) for _ in range(1 if second is None else 2)]
        call.run(
            "partition",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            flags=flagged,
            first=code,
            second=call.code(second, items.item if flags is None else None, items.n),
            count=sizes[0].view,
            second_count=second is not None and sizes[1].view,
        )
        return tuple(call.result(each) for each in (result, *sizes))


def _on_runs(
    call: Call,
    name: str,
    keys: Items,
    equal: Any,
    count: Array,
    outputs: dict[str, Items],
    **more: Any,
) -> list[Array]:
    counter = call.counter(count)
    call.run(
        name,
        keys=keys.view,
        n=keys.n,
        n_device=keys.n_device,
        equal=call.code(equal, None if "op" in more else keys.item),
        count=counter.view,
        **{field: output.view for field, output in outputs.items()},
        **more,
    )
    return call.trimmed(count, counter, *outputs.values())


def unique(
    x: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The first item of each run of equal neighbours. Sort first to get the distinct values."""
    with Call(bindings, x, out) as call:
        items = call.input(x, "x")
        outputs = {"keys_out": call.output_like(out, "out", items)}
        return _on_runs(call, "unique", items, equal, count, outputs)[0]


def unique_by_key(
    keys: Input,
    values: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: tuple[Array, Array] = (None, None),
    **bindings: Any,
) -> tuple[Array, ...]:
    """The first key of each run, and the value beside it."""
    with Call(bindings, keys, values, *out) as call:
        runs = call.input(keys, "keys")
        items = call.input(values, "values", runs.n)
        outputs = {
            "keys_out": call.output_like(out[0], "out[0]", runs),
            "values_out": call.output_like(out[1], "out[1]", items),
        }
        return tuple(_on_runs(call, "unique", runs, equal, count, outputs, values=items.view))


def reduce_by_key(
    keys: Input,
    values: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    equal: Source | None = None,
    count: Array = None,
    out: tuple[Array, Array] = (None, None),
    **bindings: Any,
) -> tuple[Array, ...]:
    """The key of each run, and the fold of the values beside it."""
    with Call(bindings, keys, values, *out) as call:
        runs = call.input(keys, "keys")
        items = call.input(values, "values", runs.n)
        folds = call.output(out[1], "out[1]", (runs.n,), items.item, dtype)
        outputs = {"keys_out": call.output_like(out[0], "out[0]", runs), "values_out": folds}
        fold = {"op": call.operator(op, folds.item), "init": call.value(init, "init", folds.item)}
        return tuple(
            _on_runs(call, "reduce_by_key", runs, equal, count, outputs, values=items.view, **fold)
        )


def run_length_encode(
    x: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: tuple[Array, Array] = (None, None),
    **bindings: Any,
) -> tuple[Array, ...]:
    """The first item of each run, and the run's length."""
    with Call(bindings, x, *out) as call:
        items = call.input(x, "x")
        outputs = {
            "keys_out": call.output_like(out[0], "out[0]", items),
            "lengths": call.output(out[1], "out[1]", (items.n,), I64),
        }
        return tuple(_on_runs(call, "run_length_encode", items, equal, count, outputs))


def run_length_decode(x: Input, lengths: Input, *, count: Array = None, out: Array = None) -> Array:
    """Each item as often as its length says. It stops at the end of `out`, which `count` needs."""
    with Call({}, x, lengths, out) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        repeats = call.input(lengths, "lengths", items.n).view
        runs = {"lengths": repeats, "n": items.n, "n_device": items.n_device}
        if out is not None:
            capacity = len(out)
        elif count is None:
            call.run("run_length_decode", total=counter.view, **runs)
            capacity = call.read(counter)
        else:
            raise TypeError("with `count` there is no wait for the length, so `out` is needed")
        result = call.output_like(out, "out", items, capacity)
        call.run(
            "run_length_decode",
            keys=items.view,
            keys_out=result.view,
            capacity=capacity,
            count=counter.view,
            **runs,
        )
        return call.trimmed(count, counter, result)[0]
