"""Shapes, strides and axes, against NumPy."""

import functools

import jitprim
import numpy as np
import pytest
from conftest import ON_GPU, Capsules, Kind
from hypothesis import given, settings
from hypothesis import strategies as st
from jitprim import column, computed, head

# It is associative and does not commute. The two bytes of an item are the map v -> m * v + c.
COMPOSE = "(a >> 8) * (b >> 8) % 251 << 8 | ((a & 255) * (b >> 8) + (b & 255)) % 251"
IDENTITY = 1 << 8
SIZES = st.sampled_from([0, 1, 1, 2, 2, 3, 3, 4, 5, 7] + [33, 130] * ON_GPU)
many = settings(max_examples=60 if ON_GPU else 20)


def compose(a, b):
    return (a >> 8) * (b >> 8) % 251 << 8 | ((a & 255) * (b >> 8) + (b & 255)) % 251


def running(x, axis, start=IDENTITY):
    lanes = np.moveaxis(x, axis, 0)
    folds, state = np.empty_like(lanes), start
    for t, row in enumerate(lanes):
        folds[t] = state = compose(state, row)
    return np.moveaxis(folds, 0, axis)


def lanes_of(x, axes):
    """The reduced axes as the first, in row-major order."""
    axes = sorted(axis % x.ndim for axis in axes)
    moved = np.moveaxis(x, axes, range(len(axes)))
    return moved.reshape(np.prod(moved.shape[: len(axes)], dtype=int), *moved.shape[len(axes) :])


@st.composite
def laid_out(draw, shape, may_broadcast=True):
    """Random int32 items of that shape: transposed, sliced, reversed and broadcast."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1, -2] + [0] * may_broadcast)) for _ in shape]
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    room = [shape[k] * abs(steps[k]) or 1 for k in order]
    base = (rng.integers(1, 6, room) << 8 | rng.integers(0, 4, room)).astype(np.int32)
    view = base.transpose(np.argsort(order))[tuple(np.s_[:: step or 1] for step in steps)]
    view = view[(*map(slice, shape), ...)]
    return view if view.shape == shape else np.broadcast_to(view, shape)


@st.composite
def with_axis(draw):
    shape = tuple(draw(st.lists(SIZES, min_size=1, max_size=3 if ON_GPU else 4)))
    return draw(laid_out(shape)), draw(st.integers(-len(shape), len(shape) - 1))


@st.composite
def with_axes(draw):
    x, _ = draw(with_axis())
    axes = draw(st.lists(st.integers(0, x.ndim - 1), unique=True))
    return x, tuple(axis - x.ndim * draw(st.booleans()) for axis in axes)


def on_cupy(cupy, view):
    base = view if view.base is None else view.base
    data = cupy.array(np.ravel(base, "K")).data + (view.ctypes.data - base.ctypes.data)
    return cupy.ndarray(view.shape, view.dtype, data, view.strides)


@pytest.fixture
def strided(request):
    """A kind whose arrays keep the strides of the NumPy view that they are made from."""
    if ON_GPU:
        cupy = request.getfixturevalue("cupy")
        return Kind(functools.partial(on_cupy, cupy), cupy.asnumpy)
    request.getfixturevalue("driver")
    return Kind(Capsules, lambda x: x.items if isinstance(x, Capsules) else x.get())


def check(kind, result, expected):
    np.testing.assert_array_equal(kind.get(result), np.asarray(expected), strict=True)


@many
@given(with_axes(), st.booleans())
def test_sums(strided, case, keepdims):
    x, axes = case
    found = jitprim.reduce(strided.put(x), axis=axes, keepdims=keepdims)
    check(strided, found, x.sum(axes, keepdims=keepdims))


@many
@given(with_axes(), st.data())
def test_reductions_keep_order_and_take_an_init_for_each_lane(strided, case, data):
    x, axes = case
    lanes = lanes_of(x, axes)
    init = data.draw(laid_out(lanes.shape[1:]))
    out = strided.put(data.draw(laid_out(lanes.shape[1:], may_broadcast=False)))
    assert jitprim.reduce(strided.put(x), COMPOSE, strided.put(init), axis=axes, out=out) is out
    check(strided, out, functools.reduce(compose, lanes, init))


@many
@given(with_axes())
def test_argmax(strided, case):
    x, axes = case
    lanes = lanes_of(x, axes)
    expected = lanes.argmax(0) if len(lanes) else np.full(lanes.shape[1:], -1)
    check(strided, jitprim.argmax(strided.put(x), axis=axes), expected)


@many
@given(with_axis(), st.booleans(), st.data())
def test_scans(strided, case, reverse, data):
    x, axis = case
    flip = functools.partial(np.flip, axis=axis if reverse else ())
    init = data.draw(laid_out(lanes_of(x, [axis]).shape[1:]))
    found = jitprim.scan(strided.put(x), COMPOSE, strided.put(init), axis=axis, reverse=reverse)
    check(strided, found, flip(running(flip(x), axis, init)))


@settings(max_examples=30 if ON_GPU else 8)
@given(with_axis(), st.integers(0, 4))
def test_sorts(strided, case, k):
    x, axis = case
    check(strided, jitprim.argsort(strided.put(x), axis=axis), x.argsort(axis, kind="stable"))
    best = (-x).argsort(axis, kind="stable").take(range(min(k, x.shape[axis])), axis)
    values, indices = jitprim.top_k(strided.put(x), k, axis=axis)
    check(strided, indices, best)
    check(strided, values, np.take_along_axis(x, best, axis))


@settings(max_examples=30 if ON_GPU else 8)
@given(with_axis(), SIZES, st.data())
def test_searches(strided, case, count, data):
    keys, axis = np.sort(*case), case[1]
    shape = list(keys.shape)
    shape[axis] = count
    queries = data.draw(laid_out(tuple(shape)))
    below = np.moveaxis(keys, axis, 0)[:, None] < np.moveaxis(queries, axis, 0)
    found = jitprim.search(strided.put(keys), strided.put(queries), axis=axis)
    check(strided, found, np.moveaxis(below.sum(0), 0, axis))


@settings(max_examples=30 if ON_GPU else 8)
@given(with_axis(), st.data())
def test_elementwise(strided, case, data):
    x, axis = case
    y = data.draw(laid_out(x.shape[axis:]))
    found = jitprim.transform(strided.put(x), "x - y", y=column(strided.put(y)))
    check(strided, found, x - y)
    found = jitprim.adjacent_difference(strided.put(x), axis=axis)
    check(strided, found, np.diff(x, axis=axis, prepend=np.int32(0)))
    check(strided, jitprim.copy_strided(strided.put(x)), x)


@many
@given(with_axis(), st.booleans(), st.data())
def test_recurrences(strided, case, reverse, data):
    b, axis = case
    a = data.draw(laid_out(b.shape[data.draw(st.integers(0, b.ndim)) :]))
    state = init = data.draw(laid_out(lanes_of(b, [axis]).shape[1:]))
    expected = np.empty(b.shape, np.int32)
    scales, offsets, rows = (np.moveaxis(e, axis, 0) for e in (a + 0 * b, b, expected))
    with np.errstate(over="ignore"):
        for t in range(len(rows))[:: -1 if reverse else 1]:
            rows[t] = state = scales[t] * state + offsets[t]
    a, b, init = map(strided.put, (a, b, init))
    check(strided, jitprim.recurrence(a, b, axis=axis, init=init, reverse=reverse), expected)


X = np.random.default_rng(2).integers(0, 9, (3, 4, 5))


def test_default_axes_are_those_of_numpy(kind):
    x = kind.put(X)
    kind.assert_equal(jitprim.reduce(x), X.sum())
    kind.assert_equal(jitprim.reduce(x, keepdims=True), X.sum(keepdims=True))
    kind.assert_equal(jitprim.argmax(x), X.argmax())
    kind.assert_equal(jitprim.scan(x), X.cumsum())
    kind.assert_equal(jitprim.sort(x), np.sort(X))
    kind.assert_equal(jitprim.sort(x, axis=None), np.sort(X, axis=None))
    kind.assert_equal(jitprim.top_k(x, 2)[0], np.sort(X)[..., :2:-1])
    kind.assert_equal(jitprim.select(x, flags=x > 4), X[X > 4])
    kind.assert_equal(jitprim.histogram(x, 9, (0, 9)), np.bincount(X.ravel()))
    kind.assert_equal(jitprim.search(kind.put([2, 5]), x), np.searchsorted([2, 5], X))
    kind.assert_equal(jitprim.reduce(x, segments=20), X.sum((1, 2)))


def test_totals_and_initial_values_have_the_other_axes(kind):
    state = kind.put(X[:, 0])
    found = jitprim.scan(kind.put(X), init=state, axis=1, total=state)
    kind.assert_equal(found, X[:, :1] + X.cumsum(1))
    kind.assert_equal(state, X[:, 0] + X.sum(1))
    row = kind.put(X[:1, :1])
    kind.assert_equal(jitprim.reduce(kind.put(X), init=row, axis=1), X[0, 0] + X.sum(1))


def test_computed_items_have_the_shape_of_their_columns():
    products = computed(lambda u, v: u * v, u=column(X[:, :1]), v=column(X[0]))
    expected = X[:, :1] * X[0]
    assert jitprim.reduce(products, axis=1).tolist() == expected.sum(1).tolist()
    assert jitprim.reduce(products, axis=(0, 2)).tolist() == expected.sum((0, 2)).tolist()
    assert jitprim.transform(computed("i", np.int64, (2, 2))).tolist() == [[0, 1], [2, 3]]


def test_a_table_with_gaps_can_be_read(strided):
    table = X[0].T
    found = jitprim.transform(strided.put(np.arange(5)), "t[4 * x + 1]", t=strided.put(table))
    check(strided, found, table[:, 1])


def test_a_keyword_that_the_code_names_stays_a_binding():
    x = X[0, 0]
    assert jitprim.reduce(x, "a + b + axis", axis=10) == x.sum() + 40
    assert jitprim.scan(x, lambda a, b, reverse: a + b + reverse, reverse=1)[-1] == x.sum() + 4


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_recurrence_of_16_bit_floats_is_computed_in_32(torch, resident, dtype):
    b = torch.ones(2, 3000, 3, dtype=getattr(torch, dtype), device=resident)
    expected = torch.arange(1.0, 3001, device=resident)[:, None].expand_as(b).to(b.dtype)
    assert torch.equal(jitprim.recurrence(b[0, 0], b, axis=1), expected)


def test_a_recurrence_takes_numbers():
    returns = jitprim.recurrence(0.5, np.array([4, 0, 8], "f4"), init=16, reverse=True)
    assert (returns.dtype, returns.tolist()) == ("f4", [8, 8, 16])
    assert jitprim.recurrence(0.5, [4, 0, 8]).tolist() == [4, 2, 9]


def test_a_state_of_zero_survives_any_growth():
    a, b = np.full(9001, 4, "f4"), np.zeros(9001, "f4")
    a[5000], b[-2] = 0, 1
    assert jitprim.recurrence(a, b).tolist() == [0] * 8999 + [1, 4]


def test_tensors_with_axes_are_replayed(torch, resident):
    for seed in range(3):
        x = torch.from_numpy(np.random.default_rng(seed).permuted(X)).to(resident).permute(2, 0, 1)
        assert torch.equal(jitprim.reduce(x, axis=(0, 1)), x.sum((0, 1)))
        assert torch.equal(jitprim.recurrence(1, x, axis=1), x.cumsum(1))


ONE = np.ones(1, int)
ROWS = np.ndarray((4, 4), int, np.zeros(7, int), strides=(8, 8))
REFUSALS = {
    r"axis 3 is out of range for x, of shape \(3, 4, 5\)": lambda: jitprim.sort(X, axis=3),
    "axis -4 is out of range": lambda: jitprim.reduce(X, axis=(0, -4)),
    r"axis \(0, -3\) names an axis of x twice": lambda: jitprim.argmin(X, axis=(0, -3)),
    r"axis must be an integer or None, not \(0, 1\)": lambda: jitprim.scan(X, axis=(0, 1)),
    "keepdims must be True or False": lambda: jitprim.reduce(X, keepdims="no"),
    "keepdims has no meaning": lambda: jitprim.reduce(X, segments=5, keepdims=True),
    "`segments` counts through": lambda: jitprim.sort(X, segments=5),
    r"a head\(\) counts through": lambda: jitprim.reduce(head(X, ONE), axis=0),
    "`keys` runs through": lambda: jitprim.scan(X, keys=X, axis=0),
    r"out has shape \(3, 5\), but must have \(4, 5\)": lambda: jitprim.reduce(
        X, axis=0, out=X[:, 0]
    ),
    r"values has shape \(5, 4, 3\), but must have shape \(3, 4, 5\)": lambda: jitprim.sort_by_key(
        X, X.T
    ),
    r"init has shape \(4,\)": lambda: jitprim.reduce(X, init=X[0, :, 0], axis=0),
    r"column y has shape \(4,\)": lambda: jitprim.transform(X, "y", y=column(X[0, :, 0])),
    r"a has shape \(5, 4, 3\), b has shape \(3, 4, 5\)": lambda: jitprim.recurrence(X.T, X),
    "both numbers": lambda: jitprim.recurrence(1, 2),
    "may differ only in axis 2": lambda: jitprim.search(X, X[:2]),
    "out is written to, but overlaps itself": lambda: jitprim.transform(ROWS + 1, out=ROWS),
    "x is empty": lambda: jitprim.reduce(X[:0], "b + a", axis=0),
    "x has shape .* one dimension": lambda: jitprim.spmv(ONE, ONE, 1, X),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_slip_is_named(cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        REFUSALS[cause]()


def test_slips_in_strides_are_named(strided):
    with pytest.raises(ValueError, match="out is written to, but overlaps itself"):
        jitprim.transform(strided.put(ROWS + 1), out=strided.put(ROWS))
    with pytest.raises(ValueError, match=r"x is laid out in 9 dimensions .* limit is 8"):
        jitprim.scan(strided.put(np.zeros((2,) * 9).T))
