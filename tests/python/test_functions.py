"""Python functions in each place where code goes, what they capture, and what is refused."""

import collections
import functools
import itertools
import math
import operator
import random
import subprocess
import sys
import types

import jitprim
import numpy as np
import pytest
from jitprim import Code, TranslationError, column, computed

RNG = np.random.default_rng(7)
X = RNG.integers(-50, 50, 1237).astype(np.int32)
SMALL = np.array([3, 1, 4, 1, 5], np.int32)
AFFINE = jitprim.struct_dtype("Affine", m="u4", c="u4")
LIMIT = 2


def kernels():
    """How many this process has had to compile or load."""
    found = jitprim.info()
    return found.compiles + found.disk_hits


def test_folds_keep_order(kind):
    def last_even(a, b):
        return a if b % 2 else b

    expected = list(itertools.accumulate(X, last_even))
    kind.assert_equal(jitprim.scan(kind.put(X), last_even), expected)
    kind.assert_equal(jitprim.reduce(kind.put(X), last_even), expected[-1])


def test_a_fold_has_its_operators_type():
    found = jitprim.reduce(SMALL, Code(lambda a, b: math.hypot(a, b), commutative=True))
    assert found.dtype == np.float64 and found == pytest.approx(math.hypot(*SMALL))
    halves = np.full(4099, 1, np.float16)
    assert jitprim.reduce(halves, lambda a, b: a + abs(b)) == np.float16(4099)
    assert jitprim.reduce(SMALL, lambda a, b: a + abs(b), np.array(0.5), "f8") == 14.5


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (operator.add, "sum"),
        (lambda p, q: q + p, "sum"),
        (np.multiply, "product"),
        (np.maximum, "max"),
        (min, "min"),
        (lambda a, b: a ^ b, "xor"),
    ],
)
def test_a_function_that_is_a_built_in_operator_has_its_kernel_and_identity(function, name):
    expected = [jitprim.reduce(x, name) for x in (SMALL, SMALL[:0])]
    before = kernels()
    found = [jitprim.reduce(x, function) for x in (SMALL, SMALL[:0])]
    assert (found, found[0].dtype, kernels()) == (expected, expected[0].dtype, before)


def test_structs_by_name_position_or_unpacking():
    Pair = collections.namedtuple("Pair", "m c")

    def unpacked(a, b):
        (m, c), (n, d) = a, b
        return m * n, c * n + d

    steps = RNG.integers(0, 2**32, (301, 2)).astype("u4").view(AFFINE)[:, 0]
    with np.errstate(over="ignore"):
        expected = [tuple(each) for each in itertools.accumulate(steps, unpacked)]
    for compose in (
        unpacked,
        lambda a, b: Pair(a.m * b.m, a.c * b.m + b.c),
        lambda a, b: {"m": a["m"] * b[0], "c": a[-1] * b.m + b.c},
    ):
        found = jitprim.scan(steps, compose)
        assert found.dtype == AFFINE and found.tolist() == expected


def test_nested_structs_and_array_fields():
    dtype = np.dtype([("class", "i1"), ("at", [("x", "f4"), ("y", "f4")]), ("v", "u1", (3,))])
    items = np.array([(k, (k / 2, -k), (200, 100 + k, k)) for k in range(-2, 3)[2:]], dtype)

    def digest(p):
        moved = p["v"] + p["v"] * p["v"][2]
        return {"at": p["at"], "v": moved, "sum": p["v"].sum(), "one": p["v"][p["class"]]}

    found = jitprim.transform(items, digest)
    assert found.dtype.names == ("at", "v", "sum", "one")
    for got, item in zip(found, items, strict=True):
        for name, value in digest(item).items():
            assert got[name].dtype == value.dtype and np.all(got[name] == value)
    wanted = items[1]
    assert jitprim.find(items, lambda p: p == wanted) == 1


def test_comparators_and_keys():
    by_size = sorted(X, key=abs)
    assert jitprim.sort(X, lambda a, b: abs(a) < abs(b)).tolist() == by_size
    assert jitprim.sort(X, abs).tolist() == by_size
    assert jitprim.argmax(X, lambda v: (v % 5, -v)) == max(
        range(len(X)), key=lambda k: (X[k] % 5, -X[k])
    )
    assert jitprim.argmin(np.array([np.nan, -3, 2]), abs) == 2
    tens = [next(run) for _, run in itertools.groupby(X, lambda v: v // 10)]
    assert jitprim.unique(X, lambda v: v // 10).tolist() == tens


@pytest.mark.parametrize(
    "three_way",
    [
        operator.sub,
        lambda a, b: a % 2 - b % 2 or a - b,
        lambda a, b: 0 if a == b else np.sign(a - b),
        lambda a, b: -1 if a < b else 1 if a > b else 0,
    ],
)
def test_a_three_way_comparator_is_refused(three_way):
    with pytest.raises(TranslationError, match="whether a goes first"):
        jitprim.sort(SMALL, three_way)


def test_a_comparator_may_give_a_number_that_stands_for_a_truth_value():
    assert jitprim.sort(SMALL, lambda a, b: 1 if a > b else 0).tolist() == [5, 4, 3, 1, 1]
    assert jitprim.sort(SMALL, lambda a, b: a % 2 and not b % 2).tolist() == [3, 1, 1, 5, 4]


def test_predicates_and_transforms_may_take_the_position(kind):
    x = kind.put(X)
    kind.assert_equal(jitprim.select(x, lambda v, i: v > 0 and i % 3 == 0), X[::3][X[::3] > 0])
    kind.assert_equal(jitprim.transform(x, lambda v, i: v / (i + 1)), X / np.arange(1, len(X) + 1))
    kind.assert_equal(jitprim.transform(x, lambda v: v / 2, np.int8), (X / 2).astype("i1"))
    ratios = jitprim.adjacent_difference(kind.put(SMALL), operator.truediv)
    kind.assert_equal(ratios, [3, *(SMALL[1:] / SMALL[:-1])])


def test_a_semiring_and_runs():
    found = jitprim.spmv(
        SMALL, [0, 1, 2, 0, 1], [0, 2, 5], SMALL, op=max, multiply=lambda a, b: a / b
    )
    assert found.tolist() == [1, 5]
    keys, folds = jitprim.reduce_by_key(SMALL, SMALL, math.gcd, equal=lambda a, b: a % 2 == b % 2)
    assert (keys.tolist(), folds.tolist()) == ([3, 4, 1], [1, 4, 1])


def test_computed_inputs_and_outputs(kind):
    x, y = kind.put(SMALL), kind.put(np.zeros(5, np.int64))
    kind.assert_equal(jitprim.reduce(computed(lambda i: x[i] * x[i - 1], n=5)), 31)
    squares = computed(lambda i, v, by: v * v + i * by, v=column(x), by=100)

    def reverse(v, i):
        y[len(y) - 1 - i] = v

    jitprim.transform(squares, out=computed(reverse, np.int64))
    kind.assert_equal(y, [425, 301, 216, 101, 9])
    rows = computed(lambda i, segment: x[i] * segment, n=5)
    kind.assert_equal(jitprim.reduce(rows, segments=2), [0, 5, 10])


def test_for_each_writes_tables(kind):
    source = kind.put(np.arange(6.0).reshape(2, 3))
    turned, counts = kind.put(np.zeros((3, 2))), kind.put(np.zeros(2, np.int64))

    def body(row, col):
        if source[row][col] != 4:
            turned[col, row] = source[row, col] / 2
        np.add.at(counts, col, -1)

    jitprim.for_each((2, 3), body)
    kind.assert_equal(turned, [[0, 1.5], [0.5, 0], [1, 2.5]])
    kind.assert_equal(counts, [-2, -2])


def test_an_index_counts_from_the_end_and_outside_gives_zero():
    table, short, long = np.array([True, False, True]), [10, 20.5, 30], list(range(100, 140))
    indices = np.array([0, 2, -1, -3, 3, -4, 2**40, -(2**63)])
    found = jitprim.transform(indices, lambda k: (table[k], short[k], long[k]))
    assert found["f0"].tolist() == [True] * 4 + [False] * 4
    assert found["f1"].tolist() == [10, 30, 30, 10, 0, 0, 0, 0]
    assert found["f2"].tolist() == [100, 102, 139, 137, 103, 136, 0, 0]


def test_a_table_that_is_also_the_output_is_read_first():
    x = np.arange(3001)
    jitprim.transform(x, lambda _, i: x[-1 - i], out=x)
    assert x.tolist() == list(range(3000, -1, -1))


class Filter:
    def __init__(self, limit):
        self.limit = limit

    def __call__(self, x):
        return self.passes(x)

    def passes(self, x):
        return x > self.limit


def above(x, limit):
    return x > limit


def above_the_global(x):
    return above(x, LIMIT)


def with_global(limit):
    globals()["LIMIT"] = limit
    return lambda x: above_the_global(x)


def with_attributes(limit):
    settings = types.SimpleNamespace(bounds={"low": [0, limit]})
    return lambda x: x > settings.bounds["low"][1]


def with_array(limit):
    item = np.array(limit)
    return lambda x: x > item


CAPTURING = {
    "closure": lambda limit: lambda x: x > limit,
    "computed on the host": lambda limit: lambda x: x > int(math.sqrt(limit**2)),
    "dict": lambda limit: functools.partial(
        lambda d, x: x > d.get("a", 0) + sum(d.values()), {"b": limit}
    ),
    "default": lambda limit: lambda x, limit=limit: x > limit,
    "global of a helper": with_global,
    "attributes": with_attributes,
    "array": with_array,
    "instance": Filter,
    "method": lambda limit: Filter(limit).passes,
    "partial": lambda limit: functools.partial(above, limit=limit),
    "partial of operator": lambda limit: functools.partial(operator.lt, limit),
    "Code": lambda limit: Code(above, limit=limit),
}


@pytest.mark.parametrize("make", CAPTURING.values(), ids=CAPTURING)
def test_a_captured_value_is_read_at_each_call_and_compiles_nothing(make, monkeypatch):
    assert jitprim.find(SMALL, make(2)) == 0
    before = kernels()
    monkeypatch.delattr("jitprim._translation._translate.translate")
    assert [jitprim.find(SMALL, make(limit)) for limit in (3, 4, 2**40)] == [2, 4, -1]
    assert kernels() == before


def test_a_branch_on_a_captured_value_compiles_nothing():
    def scaled(n, negate):
        return jitprim.transform(SMALL, lambda x: (-x if negate else x) * (1 / n if n else 0.0))

    assert scaled(0, False).tolist() == [0] * 5
    before = kernels()
    assert scaled(2, True).tolist() == (SMALL / -2).tolist()
    assert scaled(0, True).tolist() == [0] * 5
    assert kernels() == before


def test_captured_items_hold_on_every_path():
    bounds = (np.array(2), np.array(4))

    def fold_in(x):
        from math import sqrt

        if x * 2 > 7:
            return x - bounds[1]
        return x + bounds[0] if x - 1 else sqrt(bounds[1])

    assert jitprim.transform(SMALL, fold_in).tolist() == [fold_in(v) for v in SMALL]


def test_a_write_that_would_be_lost_is_refused():
    structs, long = np.zeros(1, [("v", "i4", (2,))]), [0] * 40
    with pytest.raises(TranslationError, match="read-only"):
        jitprim.for_each(1, lambda i: operator.setitem(structs[i].v, 0, 1))
    with pytest.raises(ValueError, match="long is written to"):
        jitprim.for_each(1, lambda i: operator.setitem(long, i, 1))


def test_what_shapes_the_code_is_noticed_when_it_changes():
    def power(x, n):
        return x * power(x, n - 1) if n else 1

    def run(c, helper, mode, flag):
        def function(x):
            total = sum(helper(x) for _ in range(c)) if mode == "sum" else power(x, c)
            return -total if flag is True else total

        assert jitprim.transform(SMALL, function).tolist() == [function(v) for v in SMALL]

    for arguments in [
        (2, abs, "sum", False),
        (3, abs, "sum", False),
        (3, lambda x: x + 1, "sum", False),
        (3, abs, "power", False),
        (2, abs, "power", True),
    ]:
        run(*arguments)
    for c in (1, 0.5, np.float32(2)):
        assert jitprim.transform(SMALL, lambda x, c=c: x * c).dtype == (SMALL * c).dtype


def test_a_captured_int_must_fit_at_every_call():
    def add(c):
        return jitprim.transform(SMALL, lambda x: x + c)

    assert add(1).tolist() == (SMALL + 1).tolist()
    with pytest.raises(TranslationError, match="out of bounds for int32"):
        add(2**31)


def test_keywords_fill_parameters_and_plans_take_functions():
    plan = jitprim.Plan(jitprim.find, SMALL, above, limit=3)
    before = kernels()
    assert (plan(SMALL), plan(SMALL, limit=4), kernels()) == (2, 4, before)
    for slip in (
        lambda: jitprim.find(SMALL, above, limit=3, other=1),
        lambda: jitprim.find(SMALL, Code(above, limit=3, other=1)),
    ):
        with pytest.raises(TypeError, match="'other'"):
            slip()


def test_bfloat16_and_gradients(torch, device):
    x = torch.tensor([1.5, 2.25, 100], dtype=torch.bfloat16, device=device)
    assert torch.equal(jitprim.transform(x, lambda v: v * 3 + v), x * 3 + x)
    weight = torch.tensor(2.0, device=device, requires_grad=True)
    with pytest.raises(RuntimeError, match="no gradient for"):
        jitprim.transform(x, lambda v: v * weight).sum().backward()


def test_source():
    scale = 0.5
    assert jitprim.source(lambda x: x * scale if x > 0 else 0, np.float32) == (
        "float f(float x, double scale_) {\n"
        "    const bool t0 = x > 0.0f;\n"
        "    if (t0) {\n"
        "        const float t1 = x * float(scale_);\n"
        "        return t1;\n"
        "    }\n"
        "    return 0.0f;\n"
        "}"
    )
    with pytest.raises(TypeError, match="2 dtypes"):
        jitprim.source(lambda x: x, "f4", "f4")


def test_no_source_file_is_needed_and_import_loads_no_tracer():
    program = """import sys, jitprim, numpy as np
assert "jitprim._translation" not in sys.modules
print(jitprim.find(np.array([3, 1, 4], "i4"), lambda x: x == 4))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr


def endless(x):
    while x > 1:
        x //= 2
    return x


def counting(x):
    global LIMIT
    LIMIT = x
    return x


def writing(x):
    SMALL[0] = x
    return x


def raising(x):
    if x < 0:
        raise ValueError("negative")
    return x


def swallowing(x):
    try:
        return len(range(x))
    except Exception:
        return 0


REFUSED = {
    "depends on the data": (endless, "while x > 1"),
    "assigns to a global": (counting, "def counting"),
    "SMALL is written to": (writing, r"SMALL\[0\] = x"),
    r"raises ValueError\('negative'\)": (raising, "raise ValueError"),
    r"as for range\(\)": (swallowing, r"range\(x\)"),
    r"print\(\) has no": (lambda x: print(x), "print"),
    r"random\(\) has no": (lambda x: x * random.random(), "random"),
    r"rand\(\) has no": (lambda x: x * np.random.rand(), "rand"),
    r"sort\(\) has no": (lambda x: np.sort(x), "np.sort"),
    "np.ldexp has no": (lambda x: np.ldexp(x, 2), "ldexp"),
    "no bitwise_and of float64": (lambda x: (x / 2) & 1, "& 1"),
    "negative powers": (lambda x: x**-1, "-1"),
    "is sliced": (lambda x: SMALL[1:][x], "SMALL"),
    "'mean' has no": (lambda x: x - SMALL.mean(), "mean"),
    "whole array": (lambda x: x + SMALL, "SMALL"),
    "use a tuple": (lambda x: x in {1, 2}, "in {1, 2}"),
    "returns nothing": (lambda x: x if x else None, "None"),
    "a str where a number": (lambda x: "yes", "yes"),
    "3 values for the fields": (lambda x: (x, x) if x else (x, x, x), "else"),
    "NameError": (lambda x: x + missing, "missing"),  # noqa: F821
    r"takes \(p, q, r\), but a transform is given \(x, i\)": (lambda p, q, r: p, "p, q, r"),
    "1024 paths": (lambda x: sum(1 if x == k else 0 for k in range(20)), "range"),
    "20000 statements": (lambda x: sum(x for _ in range(10**9)), "range"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_cause_and_the_line(cause):
    function, line = REFUSED[cause]
    with pytest.raises(TranslationError, match=f"(?s){cause}.*test_functions.py.*{line}"):
        jitprim.transform(SMALL, function)
