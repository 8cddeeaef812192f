"""median and quantile agree with NumPy."""

import jitprim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:numpy")


def normal(shape, dtype=np.float32, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) * 50).astype(dtype)


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("n", [1, 2, 7, 1000, 5001])
def test_median(kind, n):
    x = normal(n)
    kind.assert_equal(jitprim.median(kind.put(x)), np.median(x))


@given(st.integers(1, 3000), st.lists(st.floats(0, 1), max_size=11), st.sampled_from(METHODS))
def test_quantiles_by_each_method(n, q, method):
    x = normal(n, seed=n)
    assert_same(jitprim.quantile(x, q, method=method), np.quantile(x, q, method=method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_result_types(dtype, method):
    x = normal(11, dtype)
    for q in (0.25, 0.35, 1, [0, 1], np.float64(0.45), [[0.0, 0.5], [0.75, 1.0]]):
        assert_same(jitprim.quantile(x, q, method=method), np.quantile(x, q, method=method))
    assert_same(jitprim.median(x), np.median(x))


def test_many_quantiles():
    x, q = normal(999), np.linspace(0, 1, 101)
    assert_same(jitprim.quantile(x, q), np.quantile(x, q))


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2), ()])
def test_axes(axis):
    x, q = normal((4, 301, 5)), [0.1, 0.5]
    x[1, 7, 2] = np.nan
    assert_same(jitprim.median(x, axis), np.median(x, axis))
    assert_same(jitprim.quantile(x, q, axis, keepdims=True), np.quantile(x, q, axis, keepdims=True))


def test_strided_input(resident, torch):
    x = normal((6, 50))
    on_device = torch.from_numpy(x).to(resident)
    for axis in (None, 0, 1):
        assert_same(jitprim.median(on_device.T, axis).cpu().numpy(), np.median(x.T, axis))


@pytest.mark.parametrize("items", [[1, np.nan, 3], [1, np.inf], [-np.inf, 2, np.inf], [3e38] * 3])
def test_nans_and_infinities(items):
    x, q = np.array(items, np.float32), [0.0, 0.3, 0.5, 1.0]
    assert_same(jitprim.median(x), np.median(x))
    for method in METHODS:
        assert_same(jitprim.quantile(x, q, method=method), np.quantile(x, q, method=method))


def test_integers_far_apart_do_not_overflow():
    x = np.array([-(2**63), 2**63 - 1])
    assert jitprim.quantile(x, 0.25) == -(2.0**62)
    assert jitprim.quantile(x, 1.0, method="lower") == 2**63 - 1


def test_warm_calls_follow_x_and_q(resident, torch):
    fractions = np.array([0.5])
    for seed, q in enumerate([0.3, 0.3, 0.3, 0.3, 0.9, *[fractions] * 4]):
        fractions[0] = seed / 10
        x = normal(300, seed=seed)
        result = jitprim.quantile(torch.from_numpy(x).to(resident), q)
        assert_same(result.cpu().numpy(), np.quantile(x, q))


def test_out_and_no_lanes():
    x, out = normal((3, 8)), np.zeros(3, np.float32)
    assert jitprim.median(x, 1, out=out) is out
    assert_same(out, np.median(x, 1))
    assert jitprim.median(x[:0], 1).shape == (0,)


def test_a_method_may_be_typed_in_any_case():
    assert jitprim.quantile([1, 2], 0.5, method=" Higher") == 2


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: jitprim.median(x[:0]), ValueError, "no items"),
        (lambda x: jitprim.quantile(x[:0], 0.5, axis=0), ValueError, "no items along axis 0"),
        (lambda x: jitprim.median(x, axis=2), ValueError, "axis 2 is out of range"),
        (lambda x: jitprim.quantile(x, 50), ValueError, "q has 50; each must be from 0 to 1"),
        (lambda x: jitprim.quantile(x, [0.5, np.nan]), ValueError, "q has nan"),
        (lambda x: jitprim.quantile(x, "0.5"), TypeError, "q must be a number"),
        (lambda x: jitprim.quantile(x, 0.5, method="hazen"), ValueError, "one of linear"),
        (lambda x: jitprim.median(x.astype(np.complex64)), TypeError, "real numbers"),
        (lambda x: jitprim.median(x, out=np.zeros((), np.int32)), TypeError, "out has dtype int32"),
    ],
)
def test_bad_input(call, error, text):
    with pytest.raises(error, match=text):
        call(normal((3, 4)))
