"""Code, bindings, computed items, structs, plans, and what is refused."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import jitprim
import numpy as np
import pytest
from conftest import ON_GPU

X = np.array([3, 1, 4, 1, 5], np.int32)


def fetched(device=None):
    info = jitprim.info(device)
    return info.disk_hits + info.compiles


def test_computed_items_in_and_out(kind):
    x, order = kind.put(X), kind.put([4, 3, 2, 1, 0])
    squares = jitprim.computed("x * x", np.int64, x=jitprim.column(x))
    kind.assert_equal(jitprim.reduce(squares), 52)
    scattered = kind.put(np.zeros(5, np.int32))
    scatter = jitprim.computed("to[k] = v", np.int32, to=scattered, k=jitprim.column(order))
    jitprim.scan(x, out=scatter)
    kind.assert_equal(scattered, [14, 9, 8, 4, 3])
    assert jitprim.reduce(jitprim.computed("i", np.int64, n=101)) == 5050


def test_code_with_helpers_and_a_table(kind):
    gcd = jitprim.Code("gcd(a, b)", preamble="T gcd(T a, T b) { return b ? gcd(b, a % b) : a; }")
    kind.assert_equal(jitprim.reduce(kind.put(X * 6), gcd), 6)
    rank = kind.put([0, 9, 0, 5, 1, 7])
    kind.assert_equal(
        jitprim.sort(kind.put(X), less="rank[a] < rank[b]", rank=rank), [4, 3, 5, 1, 1]
    )


def test_a_count_stays_on_the_device(kind):
    count = kind.put([0])
    kept = jitprim.select(kind.put(X), "x > 1", count=count)
    assert len(kept) == len(X)
    kind.assert_equal(jitprim.reduce(jitprim.head(kept, count), init=count), 15)


def test_out_is_used_and_may_be_the_input(kind):
    x = kind.put(X)
    assert jitprim.scan(x, out=x) is x
    kind.assert_equal(x, X.cumsum())


def test_strided_arrays_are_read_and_written_as_they_are(kind):
    x = kind.put(np.arange(10, dtype=np.int32))
    jitprim.scan(x[1::2], out=x[1::2])
    kind.assert_equal(x, [0, 1, 2, 4, 4, 9, 6, 16, 8, 25])


@pytest.mark.parametrize("text", ["a+b", " a + b ;\r\n", "SUM", "a + b // add\r\n"])
def test_untidy_operators(text):
    assert jitprim.reduce(X, text) == 14


def test_a_scalar_is_a_launch_argument():
    jitprim.select(X, "x > limit", limit=0)
    before = fetched()
    assert [len(jitprim.select(X, "x > limit", limit=k)) for k in (1, 4, -(2**40))] == [3, 1, 5]
    assert fetched() == before


LAYOUTS = {
    "packed": np.dtype([("tag", "i1"), ("m", "f8"), ("c", "f4")]),
    "aligned": jitprim.struct_dtype("Step", tag="i1", m="f8", c="f4"),
    "gaps": np.dtype(
        {
            "names": ["tag", "m", "c"],
            "formats": ["i1", "f8", "f4"],
            "offsets": [2, 16, 28],
            "itemsize": 40,
        }
    ),
}


@pytest.mark.parametrize("dtype", LAYOUTS.values(), ids=LAYOUTS)
def test_structured_dtypes_are_structs(dtype):
    steps = np.array([(1, 2, 1), (2, 3, 4), (1, -1, 2)], dtype)
    composed = jitprim.scan(steps, "T{b.tag, a.m * b.m, float(a.c * b.m + b.c)}", init=(0, 1, 0))
    assert composed.dtype == dtype
    assert composed.tolist() == [(1, 2, 1), (2, 6, 7), (1, -6, -5)]
    assert jitprim.argsort(steps, order=["-tag", "m"]).tolist() == [1, 2, 0]


def test_structs_have_names_nest_and_hold_arrays():
    point = jitprim.struct_dtype("Point", xy=("i2", 2))
    box = jitprim.struct_dtype("Box", low=point, high=point)
    boxes = np.array([(([1, 2],), ([3, 4],)), (([5, 6],), ([7, 8],))], box)
    joined = jitprim.reduce(boxes, "Box{Point{{a.low.xy[1], 0}}, b.high}")
    assert (joined["low"]["xy"].tolist(), joined["high"]["xy"].tolist()) == ([2, 0], [7, 8])


def test_a_plan_compiles_once_and_takes_scratch(kind):
    x = np.random.default_rng(0).integers(0, 1000, 40_000).astype(np.int16)
    on, device = kind.put(x), 0 if kind.on_gpu else None
    plan = jitprim.Plan(jitprim.sort, on, descending=True)
    before = fetched(device)
    scratch = kind.put(np.full(plan.scratch_bytes, 255, np.uint8))
    for n in (len(x), 1000, 3):
        kind.assert_equal(plan(on[:n], scratch=scratch), np.sort(x[:n])[::-1])
    assert fetched(device) == before
    with pytest.raises(ValueError, match="scratch"):
        plan(on, scratch=scratch[:256])
    jitprim.free_scratch()
    kind.assert_equal(plan(on), np.sort(x)[::-1])


def test_a_plan_writes_nothing():
    out = np.zeros_like(X)
    plan = jitprim.Plan(jitprim.scan, X, "max", out=out)
    assert not out.any()
    assert plan(X).tolist() == out.tolist() == [3, 3, 4, 4, 5]


FROZEN = np.frombuffer(X.tobytes(), np.int32)
REFUSALS = [
    (TypeError, "dtype <U1", lambda: jitprim.sort(np.array(["a"]))),
    (TypeError, "byte order", lambda: jitprim.sort(X.astype(">i4"))),
    (TypeError, "dtype 'nope'", lambda: jitprim.scan(X, dtype="nope")),
    (TypeError, "out has dtype float64", lambda: jitprim.sort(X, out=np.zeros(5))),
    (TypeError, "b has dtype float64", lambda: jitprim.merge(X, np.zeros(5))),
    (TypeError, "must be an array, not str", lambda: jitprim.sort("abc")),
    (TypeError, "masked", lambda: jitprim.reduce(np.ma.array(X))),
    (TypeError, "'exclusiv'", lambda: jitprim.scan(X, exclusiv=True)),
    (TypeError, "function or a string .* not int", lambda: jitprim.reduce(X, 3)),
    (TypeError, "init is missing", lambda: jitprim.scan(X, "a - b", exclusive=True)),
    (TypeError, "limit must be a number", lambda: jitprim.select(X, "x > limit", limit="3")),
    (TypeError, "predicate", lambda: jitprim.select(X)),
    (TypeError, "needs `n`", lambda: jitprim.reduce(jitprim.computed("i", np.int64))),
    (ValueError, r"out has shape \(4,\)", lambda: jitprim.scan(X, out=X[:4].copy())),
    (ValueError, "flags has length 2", lambda: jitprim.select(X, flags=[1, 0])),
    (ValueError, "column y", lambda: jitprim.transform(X, "y", y=jitprim.column(X[:2]))),
    (ValueError, "writable", lambda: jitprim.scan(X, out=FROZEN)),
    (ValueError, "init: 1.5", lambda: jitprim.reduce(X, init=1.5)),
    (ValueError, "init: 4294967296", lambda: jitprim.reduce(X, init=2**32, dtype="i4")),
    (ValueError, "empty", lambda: jitprim.reduce(X[:0], "a - b")),
    (ValueError, "k is -1", lambda: jitprim.top_k(X, -1)),
    (ValueError, "0 bins", lambda: jitprim.histogram(X, 0, (0, 1))),
    (ValueError, "NUL", lambda: jitprim.reduce(X, "a\0 + b")),
    (ValueError, "no field 'z'", lambda: jitprim.sort(np.zeros(1, LAYOUTS["packed"]), order="z")),
    (jitprim.CompileError, r"a \+ oops\n +\^", lambda: jitprim.reduce(X, "a + oops")),
]


@pytest.mark.parametrize(("error", "cause", "call"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_a_refusal_names_its_cause(error, cause, call):
    with pytest.raises(error, match=cause):
        call()
    assert jitprim.reduce(X) == 14


def test_other_threads_run_during_a_compile():
    done, ticks = threading.Event(), 0
    with ThreadPoolExecutor() as pool:
        future = pool.submit(
            jitprim.reduce, X, f"a + b /* {os.urandom(8).hex()} */ + 0 * {os.getpid()}"
        )
        future.add_done_callback(lambda _: done.set())
        while not done.wait(0.001):
            ticks += 1
    assert future.result() == 14
    assert ticks > 10


@pytest.mark.skipif(ON_GPU, reason="needs a machine with no GPU")
def test_one_warning_with_no_gpu():
    program = "import jitprim\nfor k in range(3): print(jitprim.reduce([1, 2, k]))"
    settings = {name: value for name, value in os.environ.items() if name != "JITPRIM_BACKEND"}
    command = [sys.executable, "-W", "always", "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, env=settings, check=True)
    assert done.stdout.split() == ["3", "4", "5"]
    assert done.stderr.count("RuntimeWarning") == 1
    assert done.stderr.startswith("<string>:2")
