"""Tuples and dicts of arrays, and the times of NumPy."""

from collections import namedtuple

import jitprim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jitprim import head

RNG = np.random.default_rng(7)
DAY, PRICE = RNG.integers(0, 5, 1237).astype("i4"), RNG.integers(0, 50, 1237).astype("f4")
Pair = namedtuple("Pair", "day price")


def test_keys(kind):
    table = {"day": kind.put(DAY), "price": kind.put(PRICE)}
    order = np.lexsort((-PRICE, DAY))
    kind.assert_equal(jitprim.argsort(table, order=["day", "-price"]), order)
    found = jitprim.sort(Pair(**table), order=["day", "-price"])
    kind.assert_equal(found.day, DAY[order])
    kind.assert_equal(found.price, PRICE[order])
    distinct = jitprim.unique(found)
    assert list(zip(*map(kind.get, distinct), strict=True)) == list(
        dict.fromkeys(zip(DAY[order], PRICE[order], strict=True))
    )
    kind.assert_equal(jitprim.argmin(table), np.lexsort((PRICE, DAY))[0])


def test_values_come_back_as_they_were_given(kind):
    day, price = kind.put(DAY), kind.put(PRICE)
    kept = jitprim.select({"a": (day, price), "b": day}, lambda row: row.a[1] > row.b)
    assert list(kept) == ["a", "b"] and type(kept["a"]) is tuple
    kind.assert_equal(kept["a"][1], PRICE[PRICE > DAY])
    kind.assert_equal(kept["b"], DAY[PRICE > DAY])
    out = {"price": price, "day": day}
    jitprim.sort({"day": day, "price": price}, order=["day", "-price"], out=out)
    kind.assert_equal(price, PRICE[np.lexsort((-PRICE, DAY))])


@pytest.mark.parametrize(
    "op", ["T{a.f0 * b.f0, a.f1 * b.f0 + b.f1}", lambda p, q: (p[0] * q[0], p[1] * q[0] + q[1])]
)
def test_accumulators(kind, op):
    a, b = RNG.choice([-1.0, 1], 5), RNG.integers(0, 9, (7, 5)).astype(float)
    state, expected = np.full(5, 3.0), []
    for row in b:
        expected.append(state := a * state + row)
    for _ in range(3):
        total = kind.put(0 * a), kind.put(0 * a)
        m, c = jitprim.scan((kind.put(a), kind.put(b)), op, (1, 3), axis=0, total=total)
        kind.assert_equal(m, np.cumprod([a] * 7, 0))
        kind.assert_equal(c, expected)
        kind.assert_equal(total[1], state)


def test_built_in_operators_work_on_each_column(kind):
    both = kind.put(DAY.astype("i1")), kind.put(PRICE)
    for found, expected in zip(jitprim.reduce(both), (DAY.sum(), PRICE.sum()), strict=True):
        kind.assert_equal(found, expected)
        assert kind.get(found).dtype == expected.dtype
    nothing = head(both, kind.put([0]))
    assert [kind.get(each) for each in jitprim.reduce(nothing, "max")] == [-128, -np.inf]
    steps = jitprim.adjacent_difference(both)
    kind.assert_equal(steps[1], np.diff(PRICE, prepend=0))


def test_folds_of_dicts_start_from_dicts_or_from_nothing():
    rows = {"day": DAY[:12].reshape(3, 4), "price": PRICE[:12].reshape(3, 4)}
    found = jitprim.reduce(rows, init={"price": PRICE[:4], "day": DAY[:4]}, axis=0)
    assert found["price"].tolist() == (rows["price"].sum(0) + PRICE[:4]).tolist()
    dearest = jitprim.reduce(
        {"day": DAY, "price": PRICE}, lambda p, q: q if q.price > p.price else p
    )
    assert dearest == {"day": DAY[PRICE.argmax()], "price": PRICE.max()}


def test_a_function_that_gives_a_tuple_makes_columns_in_torch(torch, resident):
    x = torch.ones(600, dtype=torch.bfloat16, device=resident)
    for _ in range(3):
        found = jitprim.transform(x, lambda v, i: {"half": v / 2, "i": i})
        assert torch.equal(found["half"], x / 2) and found["i"].tolist() == list(range(600))
    total = jitprim.reduce(found)
    assert (total["half"].dtype, total["half"].item()) == (x.dtype, 300)


def test_a_tuple_of_numbers_is_one_array():
    assert jitprim.reduce((1, 2, 3)) == 6
    assert jitprim.reduce(((1, 2), (3, 4)), axis=0).tolist() == [4, 6]


NAT = np.iinfo(np.int64).min
TICKS = st.lists(st.sampled_from([NAT, NAT + 1, -3, 0, 2, 2**63 - 1]), min_size=1, max_size=9)


def same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@given(TICKS, st.sampled_from(["M8[D]", "m8[ns]"]))
def test_times_have_the_order_of_numpy(ticks, dtype):
    x = np.array(ticks).view(dtype)
    same(jitprim.sort(x), np.sort(x))
    same(jitprim.search(np.sort(x), x), np.sort(x).searchsorted(x))
    same(jitprim.reduce(x, "max"), x.max())
    same(jitprim.scan(x, "min"), np.minimum.accumulate(x))
    for found, expected in zip(
        jitprim.extrema(x), (x.min(), x.argmin(), x.max(), x.argmax()), strict=True
    ):
        same(found, expected)


DATES = np.array(["2024-03-01", "NaT", "2024-01-31", "2024-03-01"], "M8[D]")


def test_times_in_columns_and_arithmetic():
    price = np.array([1.0, 2, 3, np.nan])
    assert jitprim.argsort({"t": DATES, "p": price}, order=["t", "-p"]).tolist() == [2, 3, 0, 1]
    spans = jitprim.adjacent_difference(DATES)[1:]
    same(spans, np.diff(DATES))
    same(jitprim.scan(spans[::-1]), spans[::-1].cumsum())


def test_times_in_code_keep_their_units():
    for since in map(np.datetime64, ("2024-02-01", "2024-01-31T00:01", "2024-01-30T23:59")):
        same(jitprim.select(DATES, lambda t, since=since: t >= since), DATES[since <= DATES])
    hour = np.timedelta64(1, "h")
    same(jitprim.transform(DATES, lambda t: t + hour), DATES + hour)
    same(jitprim.sort(DATES, lambda t: t - np.datetime64("2024-01-01")), np.sort(DATES))
    same(jitprim.select(DATES, "x >= since", since=np.datetime64("2024-02")), DATES[[0, 3]])


NOON = np.datetime64("2024-02-01T12")
REFUSALS = {
    r"x\[0\] has shape \(2,\), x\[1\] has shape \(3,\)": lambda: jitprim.sort((DAY[:2], DAY[:3])),
    r"x\['b'\] must be an array, not int": lambda: jitprim.sort({"a": DAY, "b": 1}),
    "x is an empty dict": lambda: jitprim.sort({}),
    "the key 1": lambda: jitprim.sort({1: DAY}),
    "no field 'days'": lambda: jitprim.sort({"day": DAY}, order="days"),
    "x has 1 arrays, but must have 2": lambda: jitprim.scan((DAY,), out=(DAY + 0, DAY + 0)),
    "float32 has no xor": lambda: jitprim.reduce((DAY, PRICE), "xor"),
    r"datetime64\[D\] has no sum": lambda: jitprim.reduce(DATES),
    "differ in unit": lambda: jitprim.transform(DATES, dtype="M8[s]"),
    r"queries has datetime64\[s\]": lambda: jitprim.search(DATES, DATES.astype("M8[s]")),
    "it would change": lambda: jitprim.select(DATES, "x > noon", noon=NOON),
    "np.multiply of times": lambda: jitprim.transform(DATES, lambda t: t * 2),
    "count its units": lambda: jitprim.histogram(DATES),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_slip_is_named(cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        REFUSALS[cause]()
