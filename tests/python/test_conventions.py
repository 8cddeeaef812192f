"""What all functions have in common: arguments, head(), gaps, overlaps, T and Python floats."""

import dataclasses
import inspect
import os
import subprocess
import sys

import jitprim
import numpy as np
import pytest
from conftest import ON_GPU
from jitprim import Code, column, computed, head

X = np.array([3, 1, 4, 1, 5])
FUNCTIONS = {
    name: inspect.signature(function).parameters
    for name in jitprim.__all__
    if inspect.isfunction(function := getattr(jitprim, name))
}


def optional_positionals(name):
    return [
        each.name
        for each in FUNCTIONS[name].values()
        if each.kind == each.POSITIONAL_OR_KEYWORD and each.default is not each.empty
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_flags_are_keywords_and_less_comes_first(name):
    for parameter in FUNCTIONS[name].values():
        if parameter.annotation in (bool, bool | None):
            assert parameter.kind == parameter.KEYWORD_ONLY
    if "less" in FUNCTIONS[name] and not {"op", "how"} & FUNCTIONS[name].keys():
        assert optional_positionals(name) == ["less"]
    if {"op", "init"} <= FUNCTIONS[name].keys():
        assert optional_positionals(name) == ["op", "init", "dtype"]


def test_positional_and_numpy_arguments(kind):
    x = kind.put(X)
    kind.assert_equal(jitprim.sort(x, "abs(a - 3) < abs(b - 3)"), [3, 4, 1, 1, 5])
    kind.assert_equal(jitprim.scan(x, "a + b", 10), [13, 14, 18, 19, 24])
    kind.assert_equal(jitprim.scan(x, exclusive=np.True_), [0, 3, 4, 8, 9])
    kind.assert_equal(jitprim.scan(x, exclusive=np.False_), [3, 4, 8, 9, 14])


def test_top_k_is_the_start_of_the_sort(kind):
    x = kind.put(X)
    kind.assert_equal(jitprim.top_k(x, 2)[0], [5, 4])
    kind.assert_equal(jitprim.top_k(x, 2, "a > b")[0], [5, 4])
    kind.assert_equal(jitprim.top_k(x, 2, "a > b", descending=True)[0], [1, 1])
    assert sorted(kind.get(jitprim.top_k(x, 2, unordered=True)[0])) == [4, 5]


def test_search_by_fields():
    keys = np.array([(9, 1), (7, 2), (7, 3), (2, 4)], [("score", "i4"), ("id", "i4")])
    assert jitprim.search(keys, keys, order="-score", upper=True).tolist() == [1, 3, 3, 4]
    assert jitprim.search(np.sort(keys), keys).tolist() == [3, 1, 2, 0]


def test_partition_writes_its_counts(kind):
    first, second = kind.put([0]), kind.put([0])
    jitprim.partition(kind.put(X), "x == 1", "x > 1", count=first, second_count=second)
    kind.assert_equal(first, [2])
    kind.assert_equal(second, [3])


def test_transform_takes_any_input_and_where_sees_it(kind):
    x = kind.put(X)
    out = jitprim.transform(x, "x * 10", where="x > 3", out=kind.put(X * 0))
    kind.assert_equal(out, [0, 0, 40, 0, 50])
    kind.assert_equal(jitprim.transform(x[::2], "x * 10"), [30, 40, 50])
    kind.assert_equal(
        jitprim.transform(computed("-y", np.int64, y=column(x)), "x + i"), [-3, 0, -2, 2, -1]
    )


def test_head_holds_for_the_operands_beside_it(kind):
    x, count = kind.put(X), kind.put([3])
    few, keys = head(x, count), kind.put([7, 7, 7, 7, 7])
    kind.assert_equal(jitprim.sort_by_key(kind.put([5, 4, 3, 2, 1]), few)[1][:3], [4, 1, 3])
    kind.assert_equal(jitprim.reduce_by_key(keys, few)[1], [8])
    kind.assert_equal(jitprim.reduce_by_key(head(keys, count), few)[1], [8])
    kind.assert_equal(jitprim.unique_by_key(x, few)[0], [3, 1, 4])
    kind.assert_equal(jitprim.select(x, flags=few), [3, 1, 4])
    kind.assert_equal(jitprim.partition(x, flags=few)[1], 3)
    kind.assert_equal(jitprim.scan(x, keys=head(keys, count), out=kind.put(X * 0)), [3, 4, 8, 0, 0])
    kind.assert_equal(jitprim.run_length_decode(keys, few), [7] * 8)
    merged = jitprim.merge_by_key(keys, few, keys[:1], x[4:])[1]
    kind.assert_equal(merged[:4], [3, 1, 4, 5])
    offsets = head(kind.put([0, 1, 3, 5]), count)
    kind.assert_equal(jitprim.reduce(x, segments=offsets, out=kind.put([0, 0, 0])), [3, 5, 0])
    kind.assert_equal(jitprim.spmv(x, head(kind.put(X * 0), count), 5, keys), [56])


@pytest.fixture
def dirty(monkeypatch):
    """New results start as 0x55s, whatever their library's allocator gives."""

    def output(call, out, *arguments):
        result = real(call, out, *arguments)
        if out is None:
            call.blank(result, 0x55)
        return result

    real = jitprim._call.Call.output
    monkeypatch.setattr(jitprim._call.Call, "output", output)


def test_gaps_in_new_results_are_filled(kind, dirty):
    x, holes, middle = kind.put(X), kind.put([0, 2, 2, 5]), kind.put([1, 4])
    nothing = head(x, kind.put([0]))
    kind.assert_equal(jitprim.scan(x, segments=middle), [0, 1, 5, 6, 0])
    kind.assert_equal(jitprim.sort(x, segments=middle), [3, 1, 1, 4, 5])
    kind.assert_equal(jitprim.argsort(x, segments=middle), [-1, 0, 2, 1, -1])
    for result in jitprim.sort_by_key(x, x, segments=middle):
        kind.assert_equal(result, [3, 1, 1, 4, 5])
    kind.assert_equal(jitprim.top_k(x, 2, segments=4)[0], [[4, 3], [5, 0]])
    kind.assert_equal(jitprim.top_k(x, 1, segments=holes)[0], [[3], [0], [5]])
    kind.assert_equal(jitprim.top_k(nothing, 2)[0], [0, 0])
    keys = computed("y - segment", np.int64, y=column(x))
    kind.assert_equal(jitprim.sort(keys, segments=middle), [0, 1, 1, 4, 0])


def test_a_call_with_no_gaps_fills_nothing(monkeypatch):
    monkeypatch.delattr(jitprim._call.Call, "blank")
    jitprim.reduce(X, "b + a", segments=2)
    jitprim.reduce(X, segments=[0, 2, 2, 5])
    jitprim.scan(X, segments=2)
    jitprim.top_k(X, 2, segments=3)
    jitprim.extrema(X, "a < b")


def test_one_array_under_two_names(kind):
    a = kind.put(X)
    jitprim.for_each(5, "y[i] = 2 * x[i]", y=a, x=a)
    jitprim.for_each(5, "{ y[i] += 1; x[i] += y[i]; }", y=a.reshape(5, 1), x=a)
    kind.assert_equal(a, 4 * X + 2)


def test_host_arrays_that_overlap_in_part_may_only_be_read():
    a, steps = X.copy(), np.zeros(4, np.int64)
    jitprim.for_each(4, "d[i] = high[i] - low[i]", d=steps, high=a[1:], low=a[:-1])
    assert steps.tolist() == [-2, 3, -3, 4]
    with pytest.raises(ValueError, match="y is written to and overlaps x"):
        jitprim.for_each(1, "y[0] = x[0]", y=a[1:], x=a)
    with pytest.raises(ValueError, match="out is written to and overlaps x"):
        jitprim.scan(a[:-1], out=a[1:])
    with pytest.raises(ValueError, match="overlaps"):
        jitprim.partition(a, "x > 1", out=a)
    assert a.tolist() == X.tolist()
    jitprim.for_each(2, "{ y[i] = 0; x[i] = 9; }", y=a[:2], x=a[2:])
    assert a.tolist() == [0, 0, 9, 9, 5]


def test_t_is_the_type_of_a_x_or_v():
    small, size = X.astype(np.int16), "int size() { return sizeof(T); }"
    assert jitprim.reduce(small.astype("f2"), "sizeof(T)") == 4
    assert jitprim.reduce(X, "sizeof(T)", dtype=np.int8) == 8
    assert jitprim.reduce(computed("sizeof(T)", np.int16, 1)) == 2
    doubled = Code("size() * x", preamble=size)
    out = jitprim.transform(small, doubled, where=Code("x > size()", preamble=size), out=X * 0)
    assert out.tolist() == [6, 0, 8, 0, 10]
    equal, op = Code("size() == 2", preamble=size), Code("size()", preamble=size)
    assert jitprim.reduce_by_key(small, X, op, equal=equal)[1].tolist() == [8]
    assert jitprim.scan(X, keys=small, equal="sizeof(T) == 2").tolist() == [3, 4, 8, 9, 14]
    assert jitprim.transform(X, "x * T", T=2).tolist() == (2 * X).tolist()


@pytest.mark.parametrize(("dtype", "size"), [("f2", 4), ("f4", 4), ("f8", 8), ("i4", 8)])
def test_a_python_float_is_as_wide_as_the_floats_beside_it(dtype, size):
    x = np.ones(1, dtype)
    assert jitprim.transform(x, "sizeof(c)", np.int64, c=0.1) == size
    assert jitprim.reduce(computed("0 * x + sizeof(c)", np.int64, c=0.1, x=column(x))) == size
    assert jitprim.transform([0], "t[x] * sizeof(c)", c=0.1, t=x) == size
    assert jitprim.reduce(x, "sizeof(c)", 0, c=0.1) == size


def test_built_in_operators_in_a_code_object():
    assert jitprim.reduce(X, Code("max")) == 5
    assert jitprim.reduce(X[:0], Code("a + b")) == 0
    assert jitprim.reduce(X, Code("a + b + 0 * init", init=2)) == 14


def test_errors_carry_a_status_and_point_into_the_preamble():
    for preamble, place in (("T f(T a) { return z; }", "1:19"), ("#define A\nT f = z;", "2:7")):
        with pytest.raises(jitprim.CompileError, match=f"^op.preamble:{place}:") as caught:
            jitprim.reduce(X, Code("a - b", preamble=preamble))
        assert caught.value.status == "JP_ERROR_COMPILE"


def test_info_can_grow():
    info = jitprim.info()
    assert info.device_name
    assert not isinstance(info, tuple)
    with pytest.raises(dataclasses.FrozenInstanceError):
        info.compiles = 0


@pytest.mark.skipif(ON_GPU, reason="needs a machine with no GPU")
def test_a_blank_backend_is_unset():
    command = [sys.executable, "-c", "import jitprim; print(jitprim.info().backend)"]
    settings = {**os.environ, "JITPRIM_BACKEND": " "}
    assert subprocess.run(command, capture_output=True, env=settings).stdout == b"cpu\n"


IDLE = 'extern "C" __global__ void idle() { (void)N; }'
ONE, TWO = np.array([1]), np.array([2])
REFUSALS = [
    (jitprim.CompileError, r"write y\[i\]", lambda: jitprim.transform(X, "x + y", y=X)),
    (jitprim.CompileError, "as a column", lambda: jitprim.select(X, "m", m=X > 2)),
    (TypeError, "'comutative'", lambda: Code("a + b", comutative=True)),
    (TypeError, "'length'", lambda: computed("i", np.int64, length=5)),
    (
        TypeError,
        "'shared_mem'",
        lambda: jitprim.launch(IDLE, "idle", grid=1, block=1, N=1, shared_mem=8),
    ),
    (ValueError, "N is 1180", lambda: jitprim.launch(IDLE, "idle", grid=1, block=1, N=2**70)),
    (TypeError, "upper must be True or False", lambda: jitprim.search(X, X, upper="left")),
    (jitprim.CompileError, "right", lambda: jitprim.search(X, X, "right")),
    (TypeError, "integer", lambda: jitprim.info("0")),
    (ValueError, "device is -1", lambda: jitprim.info(-1)),
    (TypeError, "tuple of 2", lambda: jitprim.sort_by_key(X, X, out=X.copy())),
    (TypeError, "tuple of 4", lambda: jitprim.extrema(X, out=np.zeros(4))),
    (TypeError, r"out\[0\] has dtype", lambda: jitprim.top_k(X, 2, out=(np.zeros(2), None))),
    (TypeError, "bits must be a pair", lambda: jitprim.sort(X, bits=4)),
    (ValueError, "sum, product, min", lambda: jitprim.reduce(X, "prod")),
    (jitprim.CompileError, "m a x", lambda: jitprim.reduce(X, "m a x")),
    (ValueError, "another count", lambda: jitprim.sort_by_key(head(X, ONE), head(X, TWO))),
    (TypeError, "bins cannot be a head", lambda: jitprim.histogram(X, head(np.sort(X), TWO))),
    (TypeError, "x cannot be a head", lambda: jitprim.spmv(X, X, 5, head(X, TWO))),
    (TypeError, "already", lambda: head(head(X, ONE), TWO)),
    (ValueError, "add up to 14", lambda: jitprim.run_length_decode(X, X, out=X.copy())),
]


@pytest.mark.parametrize(("error", "cause", "call"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_a_slip_is_refused(error, cause, call):
    with pytest.raises(error, match=cause):
        call()
