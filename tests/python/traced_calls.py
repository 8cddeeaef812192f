"""Calls for the tests of torch.compile and jax.jit."""

import functools
import math
import operator
from typing import NamedTuple

import jitprim
import numpy as np
from conftest import ON_GPU
from jitprim import Code, column, computed, head

LIMIT = 0.25


def halved(x):
    return x / 2


class Scaled:
    def __init__(self, by):
        self.by = by

    def __call__(self, x):
        return self.twice(x) * self.by

    def twice(self, x):
        return x + x


SCALED = Scaled(3)


def kept_and_summed(x, labels):
    kept, count = jitprim.select(x, lambda v: v > LIMIT, count=True)
    return jitprim.reduce(head(kept, count)), count


def grouped(x, labels):
    keys, sums, count = jitprim.group_by(labels, x[:, 0], count=True)
    return jitprim.reduce(head(keys, count)), jitprim.reduce(head(sums, count), "max"), count


def captured(x, labels):
    row, offset = x[0] + 1, x.shape[0] // 2
    return jitprim.transform(x, lambda v, i: math.sqrt(abs(halved(v))) * row[i % 2] + offset)


class Pair(NamedTuple):
    low: float
    high: float


BOUNDS, SETTINGS = Pair(-0.5, 0.5), {"power": 3, "steps": [1.5, 2.5]}


def power(x, n):
    return x * power(x, n - 1) if n else 1


def clipped(v, bounds=BOUNDS, *, times=2):
    return np.clip(v, bounds.low, bounds.high) * times + power(v, SETTINGS["power"])


def defaults(x, labels):
    def step(v, *, by=x.shape[1]):
        return clipped(v) + SETTINGS["steps"][int(v > 0)] * by

    return jitprim.transform(x, step, np.float16), jitprim.transform(x, dtype=labels.dtype)


# Each is of a matrix of floats, and of integer labels for its rows.
CALLS = {
    "defaults": defaults,
    "reduce": lambda x, labels: jitprim.reduce(x, np.maximum, axis=0, keepdims=True),
    "scan": lambda x, labels: jitprim.scan(x, operator.add, init=x[0], axis=0, reverse=True),
    "flat": lambda x, labels: jitprim.scan(x.T, "a + b"),
    "segments": lambda x, labels: jitprim.reduce(x, segments=4),
    "extrema": lambda x, labels: jitprim.extrema(x, axis=1),
    "top_k": lambda x, labels: jitprim.top_k(x, 5, axis=0),
    "dynamic k": lambda x, labels: jitprim.top_k(x[:, 0], x.shape[0] // 2),
    "columns": lambda x, labels: jitprim.sort(
        {"label": labels, "x": x[:, 0]}, order=["label", "-x"]
    ),
    "merge": lambda x, labels: jitprim.merge(jitprim.sort(labels), jitprim.sort(labels[1:])),
    "search": lambda x, labels: jitprim.search(jitprim.sort(x[:, 0]), x),
    "recurrence": lambda x, labels: jitprim.recurrence(x[0], x, axis=0, init=0.5),
    "by index": lambda x, labels: jitprim.reduce_by_index(labels, x, x.shape[0] + 1),
    "histogram": lambda x, labels: jitprim.histogram(x, x.shape[0], (-1.0, 1.0)),
    "quantile": lambda x, labels: jitprim.quantile(x, [0.25, 0.5], axis=0),
    "count": kept_and_summed,
    "groups": grouped,
    "captured": captured,
    "objects": lambda x, labels: jitprim.transform(x, functools.partial(lambda f, v: f(v), SCALED)),
    "bindings": lambda x, labels: jitprim.transform(
        x, Code("x * by + t[0] + c", by=2.5), t=labels, c=column(x[0])
    ),
    "computed": lambda x, labels: jitprim.reduce(
        computed(lambda i: labels[i] * i, "i4", n=labels.shape[0])
    ),
}


def some(cases, *few):
    """A framework takes long to compile each, so with no GPU only a few run."""
    return list(cases) if ON_GPU else few


def inputs(rows, columns):
    generator = np.random.default_rng(rows)
    x = generator.uniform(-1, 1, (rows, columns)).astype(np.float32)
    return x, generator.integers(0, 3, rows).astype(np.int32)


def flat(result):
    if isinstance(result, dict):
        return list(result) + flat(list(result.values()))
    if isinstance(result, tuple | list):
        return [type(result).__name__] + [each for part in result for each in flat(part)]
    return [result]


def assert_same(found, expected, get):
    for a, b in zip(flat(found), flat(expected), strict=True):
        if isinstance(a, str):
            assert a == b
        else:
            assert (a.dtype, a.shape) == (b.dtype, b.shape)
            np.testing.assert_allclose(get(a), get(b), rtol=1e-5, atol=1e-6)


# Each is of a matrix x of shape (3, 4), a row y, and a function that makes an array of integers.
DIFFERENTIABLE = {
    "sum": lambda x, y, ints: jitprim.reduce(x, init=y[0]),
    "sum of an axis": lambda x, y, ints: jitprim.reduce(
        x, lambda a, b: a + b, y[None], axis=0, keepdims=True
    ),
    "sum of segments": lambda x, y, ints: jitprim.reduce(
        x, init=y[:3], segments=ints([1, 4, 4, 9])
    ),
    "sum of a head": lambda x, y, ints: jitprim.reduce(head(x, ints(5))),
    "sum of columns": lambda x, y, ints: jitprim.reduce((x, y), axis=1),
    "max": lambda x, y, ints: jitprim.reduce(x, "max", y, axis=0),
    "min of segments": lambda x, y, ints: jitprim.reduce(x, np.minimum, segments=5),
    "extrema": lambda x, y, ints: jitprim.extrema(x, axis=1)[::2],
    "running sum": lambda x, y, ints: jitprim.scan(x, init=y, axis=0, exclusive=True),
    "reversed": lambda x, y, ints: jitprim.scan(
        x, init=y[1], reverse=True, segments=ints([1, 4, 9])
    ),
    "by key": lambda x, y, ints: jitprim.scan(y, keys=ints([1, 1, 2, 2])),
    "recurrence": lambda x, y, ints: jitprim.recurrence(x, x * x, axis=0, init=y),
    "backwards": lambda x, y, ints: jitprim.recurrence(y, x, init=x[:, :1], reverse=True),
    "decay": lambda x, y, ints: jitprim.recurrence(0.5, x, axis=None, init=y[0]),
    "by index": lambda x, y, ints: jitprim.reduce_by_index(
        ints([1, 7, 1]), x, 2, init=y, drop_outside=True
    ),
    "sort": lambda x, y, ints: jitprim.sort(x, axis=0, descending=True),
    "sort by key": lambda x, y, ints: jitprim.sort_by_key(
        x[0], y, lambda a, b: a * y[0] < b * y[0]
    ),
    "sort of segments": lambda x, y, ints: jitprim.sort(x.reshape(-1), segments=ints([1, 4, 9])),
    "top_k": lambda x, y, ints: jitprim.top_k(x, 2)[0],
    "top_k of segments": lambda x, y, ints: jitprim.top_k(
        x.reshape(-1), 3, segments=ints([0, 2, 9])
    )[0],
    "select": lambda x, y, ints: jitprim.reduce(
        head(*jitprim.select(x, lambda v: v > y[0], count=True))
    ),
}


def points():
    generator = np.random.default_rng(1)
    return generator.uniform(-1, 1, (3, 4)), generator.uniform(-1, 1, 4)
