"""No write is lost, and none races with a read."""

import jitprim
import numpy as np
import pytest
from jitprim import column, computed

N = 3001


def test_a_table_that_overlaps_an_output_is_read_as_it_was(kind):
    a = kind.put(np.arange(N))
    jitprim.transform(a, "t[m - 1 - i]", t=a, m=N, out=a)
    kind.assert_equal(a, np.arange(N)[::-1])
    jitprim.transform(computed("t[i]", "i8", N - 1, t=a), out=a[1:])
    kind.assert_equal(a, [N - 1, *range(N - 1, 0, -1)])
    ranks = kind.put([2, 0, 1])
    kind.assert_equal(jitprim.sort(ranks, "t[a] < t[b]", t=ranks, out=ranks), [1, 2, 0])


def test_what_a_scatter_overlaps_is_read_as_it_was(kind):
    a = kind.put(np.arange(N))
    jitprim.transform(a, out=computed("t[m - 1 - i] = v", "i8", t=a, m=N))
    kind.assert_equal(a, np.arange(N)[::-1])
    jitprim.transform(a[::2], out=computed("t[i + 1] = v", "i8", t=a))
    kind.assert_equal(a[1 : N // 2 + 2], np.arange(N)[::-2])
    order = kind.put(np.roll(np.arange(N), 7))
    jitprim.transform(
        computed("i", "i8", N), out=computed("t[k] = v", "i8", t=order, k=column(order))
    )
    kind.assert_equal(order, np.roll(np.arange(N), -7))


class Copies:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3)


class Shares:
    def __init__(self):
        self.items = np.arange(3)

    def __array__(self, dtype=None, copy=None):
        return self.items[:]


FILL = 'extern "C" __global__ void fill(int64_t *y) { y[0] = 7; }'
UNWRITABLE = {
    "is a list": [0, 1, 2],
    "not writable": np.frombuffer(np.arange(3).tobytes(), int),
    "only copies": Copies(),
    "broadcast": np.lib.stride_tricks.as_strided(np.zeros(1, int), (3,), (0,)),
}


@pytest.mark.parametrize(("cause", "y"), UNWRITABLE.items(), ids=UNWRITABLE)
def test_a_write_that_would_be_lost_is_refused(cause, y):
    other = np.full(3, -1)
    for write in (
        lambda: jitprim.for_each(3, "{ z[i] = 1; y[i] = 7; }", z=other, y=y),
        lambda: jitprim.transform([7, 7, 7], out=y),
        lambda: jitprim.transform([7, 7, 7], out=computed("y[i] = v", "i8", y=y)),
        lambda: jitprim.launch(FILL, "fill", y, grid=1, block=1),
    ):
        with pytest.raises(ValueError, match=f"is written to, but .*{cause}"):
            write()
    assert other.tolist() == [-1] * 3
    jitprim.for_each(3, "z[i] = y[i]", z=other, y=y)
    assert other.tolist() == np.asarray(y).tolist()


def test_an_object_that_shares_its_items_can_be_written():
    y = Shares()
    jitprim.transform([7, 8, 9], out=y)
    assert y.items.tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    "text",
    [
        "y[i] = 1",
        "y[t[i]] <<= 1",
        "++(y[i])",
        "(y[i])--",
        "*y = 1",
        "y[i].re = 1",
        "atomicAdd(y + i, 1)",
        "atomicAdd(&y[i], 1)",
        "{ auto &r = y[i]; r = 1; }",
        "{ auto &&r = y[i]; r = 1; }",
        "(i ? y[0] : z[0]) += 1",
    ],
)
def test_every_form_of_write_is_seen(text):
    assert jitprim._coding._syntax.Syntax(text, "").may_write("y")


def test_a_large_call_takes_scratch_for_itself_alone(kind, monkeypatch):
    def temporary(place, size):
        sizes.append(size)
        return real(place, size)

    sizes, real = [], jitprim._places._place.Place.temporary
    monkeypatch.setattr(jitprim._places._place.Place, "temporary", temporary)
    monkeypatch.setattr(jitprim._places._place, "MOST_ITEMS_WITH_OWN_SCRATCH", 20_000)
    for n in (40_001, 19_999, 40_001):
        x = np.random.default_rng(n).permutation(n).astype("i2")
        on = kind.put(x)
        sizes.clear()
        kind.assert_equal(jitprim.sort(on, out=on), np.sort(x))
        assert len(sizes) == (n > 20_000) + (not kind.on_gpu)
