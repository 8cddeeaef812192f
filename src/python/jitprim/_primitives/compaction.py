"""Primitives whose results have a length that the data decide.

They take the items of any shape in row-major order, and their results have one dimension. Each
waits for that length and gives results cut to it. Given `count`, an array of one integer, it
writes the length there, does not wait, and gives whole arrays: pass head(result, count) on.
"""

import math
from typing import Any

from .._accumulate import acc_or_binding, fold, values_beside
from .._call import Call, shape_of
from .._checks import check_lengths
from .._coding._functions import EQUAL, PREDICATE
from .._dispatch import primitive
from .._items import Items
from .._operands import Array, DType, Head, Input, Pair, Source, outputs
from .._places._arrays import library_of


def _tested(call: Call, items: Items, keep: Source | None, flags: Input) -> Items:
    """What the predicates see: the flags if there are any."""
    if library_of(keep):
        raise TypeError("the predicate must be a function or a string; give a mask as `flags=`")
    if flags is None and keep is None:
        raise TypeError("a predicate or `flags` is needed")
    return items if flags is None else call.beside(items, flags, "flags")


@primitive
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
    with Call(bindings, (x, flags), (out, count)) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        result = call.output_like(out, "out", items)
        tested = _tested(call, items, keep, flags)
        call.run(
            "select",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            flags=flags is not None and tested.view,
            keep=call.code(keep, PREDICATE, (tested.item,), items.shape),
            count=counter.view,
        )
        return call.trimmed(count, counter, result)[0]


@primitive
def argselect(
    x: Input,
    keep: Source = "x != 0",
    *,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The positions of the items that select would keep. For flags, give them as x."""
    with Call(bindings, (x,), (out, count)) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        result = call.positions(out, "out", (items.n,))
        call.run(
            "select",
            in_=items.view,
            indices=result.view,
            n=items.n,
            n_device=items.n_device,
            keep=call.code(keep, PREDICATE, (items.item,), items.shape),
            count=counter.view,
        )
        return call.trimmed(count, counter, result)[0]


@primitive
def partition(
    x: Input,
    first: Source | None = None,
    second: Source | None = None,
    *,
    flags: Input = None,
    count: Array = None,
    second_count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The items that pass `first`, then those that pass `second`, then the rest, each in order.

    Gives that array and the size of each part but the last, and does not wait. The sizes are
    written to `count` and `second_count` if those are given.
    """
    if second is None and second_count is not None:
        raise TypeError("second_count has no meaning without `second`")
    with Call(bindings, (x, flags), (out, count, second_count)) as call:
        items = call.input(x, "x")
        result = call.output_like(out, "out", items)
        tested = _tested(call, items, first, flags)
        sizes = [call.counter(count)]
        if second is not None:
            sizes.append(call.positions(second_count, "second_count", ()))
        call.run(
            "partition",
            in_=items.view,
            out=result.view,
            n=items.n,
            n_device=items.n_device,
            flags=flags is not None and tested.view,
            first=call.code(first, PREDICATE, (tested.item,), items.shape),
            second=call.code(second, PREDICATE, (tested.item,), items.shape),
            count=sizes[0].view,
            second_count=second is not None and sizes[1].view,
        )
        return tuple(call.result(each) for each in (result, *sizes))


@primitive
def split(
    x: Input,
    first: Source | None = None,
    second: Source | None = None,
    *,
    flags: Input = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The two or three parts that partition would give, as arrays of their own, in one pass."""
    if isinstance(x, Head) or isinstance(flags, Head):
        raise TypeError("split waits for its parts' lengths, so it takes no head(); use partition")
    with Call(bindings, (x, flags)) as call:
        items = call.input(x, "x")
        tested = _tested(call, items, first, flags)
        counts = ("count",) if second is None else ("count", "second_count")
        names = ("first_out", "second_out")[: len(counts)]
        parts = {name: call.output_like(None, name, items) for name in (*names, "rest_out")}
        counters = {name: call.counter(None) for name in counts}
        call.run(
            "partition",
            in_=items.view,
            n=items.n,
            flags=flags is not None and tested.view,
            first=call.code(first, PREDICATE, (tested.item,), items.shape),
            second=call.code(second, PREDICATE, (tested.item,), items.shape),
            **{name: each.view for name, each in (parts | counters).items()},
        )
        sizes = [call.read(counter, "use partition") for counter in counters.values()]
        sized = zip(parts.values(), (*sizes, items.n - sum(sizes)), strict=True)
        return tuple(call.result(part, size) for part, size in sized)


def _on_runs(
    call: Call,
    name: str,
    keys: Items,
    equal: Any,
    count: Array,
    results: dict[str, Items],
    **more: Any,
) -> list[Array]:
    counter = call.counter(count)
    call.run(
        name,
        keys=keys.view,
        n=keys.n,
        n_device=keys.n_device,
        equal=call.code(equal, EQUAL, (keys.item,)),
        count=counter.view,
        **{field: output.view for field, output in results.items()},
        **more,
    )
    return call.trimmed(count, counter, *results.values())


@primitive
def unique(
    x: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: Array = None,
    **bindings: Any,
) -> Array:
    """The first item of each run of equal neighbours. Sort first to get the distinct values."""
    with Call(bindings, (x,), (out, count)) as call:
        items = call.input(x, "x")
        results = {"keys_out": call.output_like(out, "out", items)}
        return _on_runs(call, "unique", items, equal, count, results)[0]


@primitive
def unique_by_key(
    keys: Input,
    values: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The first key of each run, and the value beside it."""
    out = outputs(out)
    with Call(bindings, (keys, values), (*out, count)) as call:
        runs = call.input(keys, "keys")
        items = call.beside(runs, values, "values")
        results = {
            "keys_out": call.output_like(out[0], "out[0]", runs),
            "values_out": call.output_like(out[1], "out[1]", items),
        }
        return tuple(_on_runs(call, "unique", runs, equal, count, results, values=items.view))


@primitive
def reduce_by_key(
    keys: Input,
    values: Input,
    op: Source = "a + b",
    init: Any = None,
    dtype: DType = None,
    *,
    acc: DType = None,
    equal: Source | None = None,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The key of each run, and the fold of the values beside it, as in reduce.

    `values` may be one number.
    """
    acc = acc if acc is None else acc_or_binding(acc, bindings)
    out = outputs(out)
    with Call(bindings, (keys, values), (*out, count)) as call:
        runs = call.input(keys, "keys")
        items = values_beside(call, runs, values, dtype is None and out[1] is None)
        folds, how = fold(call, items, op, init, dtype, acc, (out[1], "out[1]", (runs.n,)))
        results = {"keys_out": call.output_like(out[0], "out[0]", runs), "values_out": folds}
        return tuple(
            _on_runs(call, "reduce_by_key", runs, equal, count, results, values=items.view, **how)
        )


@primitive
def run_length_encode(
    x: Input,
    equal: Source | None = None,
    *,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """The first item of each run, and the run's length."""
    out = outputs(out)
    with Call(bindings, (x,), (*out, count)) as call:
        items = call.input(x, "x")
        results = {
            "keys_out": call.output_like(out[0], "out[0]", items),
            "lengths": call.positions(out[1], "out[1]", (items.n,)),
        }
        return tuple(_on_runs(call, "run_length_encode", items, equal, count, results))


@primitive
def find_runs(
    x: Input,
    equal: Source | None = None,
    *,
    repeats_only: bool = False,
    count: Array = None,
    out: Pair = None,
    **bindings: Any,
) -> tuple[Array, ...]:
    """Where each run starts, and its length. `repeats_only` leaves out the runs of one item."""
    out = outputs(out)
    with Call(bindings, (x,), (*out, count)) as call:
        items = call.input(x, "x")
        results = {
            "starts": call.positions(out[0], "out[0]", (items.n,)),
            "lengths": call.positions(out[1], "out[1]", (items.n,)),
        }
        name = "run_length_encode"
        return tuple(_on_runs(call, name, items, equal, count, results, repeats_only=repeats_only))


@primitive
def run_length_decode(x: Input, lengths: Input, *, count: Array = None, out: Array = None) -> Array:
    """Each item as often as its length says.

    An `out` that is too short is an error. With `count` nothing waits to find that out: `out` is
    needed, and the result stops at its end.
    """
    with Call({}, (x, lengths), (out, count)) as call:
        items, counter = call.input(x, "x"), call.counter(count)
        repeats = call.beside(items, lengths, "lengths").view
        if not items.n_device:
            check_lengths(call.on_host(lengths))
        runs = {"lengths": repeats, "n": items.n, "n_device": items.n_device}
        total = 0
        if count is None:
            call.run("run_length_decode", total=counter.view, **runs)
            total = call.read(counter)
            if total == 2 ** (8 * counter.item.size - 1) - 1:
                raise ValueError(f"the lengths add up to more than an {counter.item.name} holds")
        elif out is None:
            raise TypeError("with `count` there is no wait for the length, so `out` is needed")
        capacity = total if out is None else math.prod(shape_of(out))
        if capacity < total:
            raise ValueError(f"out has length {capacity}, but the lengths add up to {total}")
        result = call.output_like(out, "out", items, (capacity,))
        call.run(
            "run_length_decode",
            keys=items.view,
            keys_out=result.view,
            capacity=capacity,
            count=counter.view,
            **runs,
        )
        return call.trimmed(count, counter, result)[0]
