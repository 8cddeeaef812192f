"""Warm calls, which the extension replays from a recording with no Python in between."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import jitprim
import numpy as np
import pytest
from jitprim import Code, column, computed, head


@pytest.fixture
def cold_calls(monkeypatch):
    """Has an entry for each call that runs in Python."""
    calls, real = [], jitprim._call.Call.__init__
    monkeypatch.setattr(jitprim._call.Call, "__init__", lambda *a: calls.append(1) or real(*a))
    return calls


@pytest.fixture(params=["exchange table", "probe", "cupy"])
def put(request, monkeypatch):
    """Each way in which the extension reads an array."""
    if request.param == "cupy":
        return request.getfixturevalue("cupy").array
    torch, device = request.getfixturevalue("torch"), request.getfixturevalue("resident")
    if request.param == "probe":
        rules = jitprim._dispatch._rules
        monkeypatch.setitem(rules, torch.Tensor, rules[torch.Tensor]._replace(torch_exchange=None))
    return lambda x: torch.tensor(x, device=device)


def lists(result):
    return [lists(each) for each in result] if isinstance(result, tuple) else result.tolist()


def draw(seed):
    return np.random.default_rng(seed).integers(1, 50, (2, 37))


# x and y are arrays, and c a number. All differ from call to call.
CALLS = {
    "sum": lambda x, y, c: jitprim.reduce(x),
    "out": lambda x, y, c: jitprim.scan(x, out=y),
    "in place": lambda x, y, c: jitprim.scan(x, out=x),
    "strided": lambda x, y, c: jitprim.scan(x[::2], init=3),
    "two results": lambda x, y, c: jitprim.top_k(x, 3),
    "named results": lambda x, y, c: jitprim.extrema(x),
    "two launches": lambda x, y, c: jitprim.top_k(x, 3, segments=5),
    "keyword": lambda x, y, c: jitprim.transform(x, "x * c", c=c),
    "NumPy keyword": lambda x, y, c: jitprim.transform(x, "x * c", c=np.int64(c)),
    "float keyword": lambda x, y, c: jitprim.transform(x, "x * c", c=c / 2),
    "captured number": lambda x, y, c: jitprim.transform(x, lambda v: v * c),
    "captured array": lambda x, y, c: jitprim.transform(x, lambda v, i: v * y[i] + c),
    "table and out": lambda x, y, c: jitprim.transform(x, lambda v, i: v * y[i] + c, out=x),
    "function's keyword": lambda x, y, c: jitprim.transform(x, lambda v, c: v * c, c=c),
    "held function": lambda x, y, c: jitprim.transform(x, Code(lambda v, c: v * c, c=2)),
    "ufunc": lambda x, y, c: jitprim.reduce(x, np.maximum),
    "computed": lambda x, y, c: jitprim.reduce(computed(lambda y: y * c, y=column(y))),
    "head": lambda x, y, c: jitprim.reduce(head(x, y[:1])),
    "count": lambda x, y, c: jitprim.select(x, "x > c", c=c, count=y[:1], out=x),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_replay_gives_what_python_gives(put, cold_calls, call):
    for seed in range(4):
        x, y = draw(seed)
        cold_calls.clear()
        found = call(put(x), put(y), seed + 2)
        assert seed < 2 or not cold_calls
        expected = call(x, y, seed + 2)
        assert lists(found) == lists(expected)
        assert not isinstance(found, tuple) or type(found) is type(expected)


def test_a_number_that_stands_for_the_values_may_change(put):
    indices = put(np.array([2, 0, 2]))
    for number in (1, 1, 1, 2, 2.0, 1):
        assert jitprim.reduce_by_index(indices, number, 3).tolist() == [number, 0, 2 * number]


def test_what_differs_is_never_replayed(put):
    x, y = draw(0)
    ours, other = put(x), put(y)
    calls = [
        lambda x, y: jitprim.reduce(x),
        lambda x, y: jitprim.reduce(x[:9]),
        lambda x, y: jitprim.reduce(x[:18:2]),
        lambda x, y: jitprim.reduce(x, init=1),
        lambda x, y: jitprim.reduce(x, init=2),
        lambda x, y: jitprim.reduce(x, np.add),
        lambda x, y: jitprim.reduce(x, np.maximum),
        lambda x, y: jitprim.transform(x, "x * t[i]", t=x),
        lambda x, y: jitprim.transform(x, "x * t[i]", t=y),
        lambda x, y: jitprim.transform(x, Code("x * c", c=2)),
        lambda x, y: jitprim.transform(x, Code("x * c", c=3)),
        lambda x, y: jitprim.transform(x, "x < c", c=9),
        lambda x, y: jitprim.transform(x, "x < c", c=2**63),
        lambda x, y: jitprim.select(x, "x > c", c=9),
        lambda x, y: jitprim.select(y, "x > c", c=9),
    ]
    for call in calls:
        assert [call(ours, other).tolist() for _ in range(3)] == [call(x, y).tolist()] * 3


def test_a_table_that_comes_to_overlap_is_copied(put):
    x = put(np.arange(3001))
    for table in (put(np.arange(3001)),) * 3 + (x[:],):
        before = table.tolist()
        jitprim.transform(x, "t[m - 1 - i]", t=table, m=3001, out=x)
        assert x.tolist() == before[::-1]


def test_a_replay_raises_what_python_would(put, cold_calls):
    x, y = put(np.arange(9)), put(np.arange(8))
    for _ in range(2):
        jitprim.scan(x[:8], out=y[:])
    cold_calls.clear()
    with pytest.raises(ValueError, match="overlap"):
        jitprim.scan(x[:8], out=x[1:])
    assert not cold_calls


def test_a_replay_borrows_scratch(put, cold_calls, monkeypatch):
    monkeypatch.setattr(jitprim._places._place, "MOST_ITEMS_WITH_OWN_SCRATCH", 0)
    for seed in range(3):
        x = np.random.default_rng(seed).permutation(40_003).astype("i2")
        cold_calls.clear()
        assert jitprim.sort(put(x)).tolist() == np.sort(x).tolist()
    assert not cold_calls


def test_replays_keep_nothing_alive(put):
    x, c = put(np.arange(11)), 2**40 + 1
    results = [weakref.ref(jitprim.transform(x, "x * c", c=c)) for _ in range(3)]
    before = sys.getrefcount(x), sys.getrefcount(c)
    results += [weakref.ref(jitprim.transform(x, "x * c", c=c)) for _ in range(9)]
    assert (sys.getrefcount(x), sys.getrefcount(c)) == before
    results.append(weakref.ref(x))
    del x
    gc.collect()
    assert not any(result() is not None for result in results)


def test_threads_share_programs(put):
    def work(c):
        x = put(np.arange(5) + c)
        return [jitprim.transform(x, "x * c", c=c).tolist() for _ in range(20)]

    with ThreadPoolExecutor(3) as pool:
        for c, found in enumerate(pool.map(work, range(6))):
            assert found == [((np.arange(5) + c) * c).tolist()] * 20


def test_what_torch_keeps_beside_the_memory(torch, resident):
    z = torch.tensor([1j, 2j], device=resident)
    x, w = z.imag, z.imag.clone().requires_grad_()
    for _ in range(3):
        assert (jitprim.reduce(z).item(), jitprim.reduce(x).item()) == (3j, 3)
        with torch.no_grad():
            assert not jitprim.reduce(w).requires_grad
    assert jitprim.reduce(z.conj()).item() == -3j
    assert jitprim.reduce(z.conj().imag).item() == -3
    assert jitprim.reduce(w).requires_grad
    for _ in range(3):
        version = x._version
        jitprim.scan(x, out=x)
        assert x._version > version


def test_a_plan_compiles_a_warm_call_and_runs_nothing(put):
    x = put(np.ones(4, np.int64))
    for _ in range(3):
        jitprim.scan(x, out=x)
    jitprim.Plan(jitprim.scan, x, out=x)
    assert x.tolist() == [1, 4, 10, 20]
