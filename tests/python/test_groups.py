"""Unsorted keys: reduce_by_index, weights, group_by, factorize, join and isin, against NumPy."""

import jitprim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jitprim import DataError, head

KEYS = st.lists(st.integers(0, 9), max_size=40).map(lambda keys: np.array(keys, np.int64))
I, X = np.array([2, 0, 2, 1, 0]), np.array([3, 1, 4, 1, 5])  # noqa: E741


@given(indices=KEYS)
def test_reduce_by_index_is_add_at(kind, indices):
    values, expected = np.arange(len(indices)), np.zeros(11, np.int64)
    np.add.at(expected, indices, values)
    kind.assert_equal(jitprim.reduce_by_index(kind.put(indices), kind.put(values), 11), expected)


def test_reduce_by_index_counts_a_number(kind):
    kind.assert_equal(jitprim.reduce_by_index(kind.put(I), 1, 4), np.bincount(I, minlength=4))


@pytest.mark.parametrize("number", [1, 0.5, 1j, np.int8(2)])
def test_a_number_is_the_value_of_every_key(kind, number):
    keys, sizes = kind.put(np.sort(I)), np.bincount(I)
    usual = kind.get((keys[:1] * 0 + 1) * number).dtype
    for result in (
        jitprim.reduce_by_index(keys, number, 3),
        jitprim.group_by(keys, number)[1],
        jitprim.reduce_by_key(keys, number)[1],
    ):
        kind.assert_equal(result, sizes * number)
        assert kind.get(result).dtype == usual


def test_a_number_is_not_rounded_on_its_way_to_a_wider_result(kind):
    keys, expected = kind.put(I), [0.2, 0.1, 0.2]
    kind.assert_equal(jitprim.reduce_by_index(keys, 0.1, 3, out=kind.put(np.zeros(3))), expected)
    kind.assert_equal(jitprim.group_by(keys, 0.1, dtype=np.float64)[1], expected)


def test_rows_add_to_what_is_there(kind):
    indices, rows = np.array([[2, 0], [2, 2]]), np.arange(24).reshape(2, 2, 3, 2)
    expected = np.arange(24).reshape(4, 3, 2)
    out = kind.put(expected)
    np.add.at(expected, indices, rows)
    jitprim.reduce_by_index(kind.put(indices), kind.put(rows), 4, init=out, out=out)
    kind.assert_equal(out, expected)
    no_columns = np.zeros((5, 0), int)
    assert jitprim.reduce_by_index(I, no_columns, 3, init=np.ones(1, int)).shape == (3, 0)


def test_an_operator_keeps_order_and_needs_a_start_for_an_empty_bin():
    assert jitprim.reduce_by_index(I, X, 3, lambda a, b: b).tolist() == [5, 1, 4]
    with pytest.raises(DataError, match="`init`"):
        jitprim.reduce_by_index(I, X, 4, lambda a, b: b)


def test_an_index_outside_is_bad_data_or_dropped():
    with pytest.raises(DataError, match="the index 2 "):
        jitprim.reduce_by_index(I, X, 2)
    assert jitprim.reduce_by_index(I, X, 2, drop_outside=True).tolist() == [6, 1]
    with pytest.raises(ValueError, match="must start with that of indices"):
        jitprim.reduce_by_index(I, X[1:], 3)


def test_weights_are_those_of_numpy(kind):
    weights = X / 4
    result = jitprim.histogram(kind.put(I), 3, (0, 3), weights=kind.put(weights))
    kind.assert_equal(result, np.histogram(I, 3, (0, 3), weights=weights)[0])


@given(keys=KEYS)
def test_group_by_and_factorize_are_numpy_unique(kind, keys):
    distinct, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    results = jitprim.factorize(kind.put(keys))
    for result, expected in zip(results, (groups, distinct, sizes), strict=True):
        kind.assert_equal(result, expected)
    labels, sums = jitprim.group_by(kind.put(keys), kind.put(keys))
    kind.assert_equal(labels, distinct)
    kind.assert_equal(sums, distinct * sizes)


def test_columns_give_several_folds_of_the_items_that_are_kept():
    keys, (least, total) = jitprim.group_by(
        {"shop": I % 2, "late": X > 3},
        (X, X),
        lambda a, b: (min(a[0], b[0]), a[1] + b[1]),
        keep=lambda x, i: i != 3,
        order=["shop", "-late"],
    )
    assert (keys["shop"].tolist(), keys["late"].tolist()) == ([0, 0], [True, False])
    assert (least.tolist(), total.tolist()) == ([4, 1], [9, 4])


def pairs_of(left, right, how):
    equal = left[:, None] == right
    if how in ("semi", "anti"):
        return np.flatnonzero(equal.any(1) == (how == "semi"))
    at, to = np.nonzero(np.column_stack([equal, ~equal.any(1) & (how == "left")]))
    return at, np.where(to < len(right), to, -1)


@given(left=KEYS, right=KEYS)
def test_join_sizes_its_results(kind, left, right):
    sides = kind.put(left), kind.put(right)
    for how in ("inner", "left"):
        for both in zip(jitprim.join(*sides, how), pairs_of(left, right, how), strict=True):
            kind.assert_equal(*both)
    for how in ("semi", "anti"):
        kind.assert_equal(jitprim.join(*sides, how), pairs_of(left, right, how))
    kind.assert_equal(jitprim.isin(*sides), np.isin(left, right))


def test_join_with_a_count_writes_what_fits(kind):
    count, keys = kind.put([0]), kind.put(I)
    left, right = jitprim.join(keys, keys, " Inner", count=count)
    kind.assert_equal(count, [9])
    kind.assert_equal(left, [0, 0, 1, 1, 2])
    kind.assert_equal(jitprim.reduce(head(right, count)), 0 + 2 + 1 + 4 + 0)
    with pytest.raises(ValueError, match="out has length 5, but the join has 9"):
        jitprim.join(keys, keys, out=(left, right))


def test_join_widens_keys_only_where_that_is_exact():
    assert jitprim.isin(X.astype(np.int8).reshape(5, 1), [5, 257]).tolist() == [[0]] * 4 + [[1]]
    with pytest.raises(TypeError, match="no dtype holds both exactly"):
        jitprim.join(X, X.astype(np.uint64))
    with pytest.raises(ValueError, match="inner, left, semi, anti"):
        jitprim.join(X, X, "outer")


@pytest.mark.parametrize("keys", [X, X.astype(np.uint64), X.astype("M8[D]"), {"x": X, "i": I}])
def test_an_empty_list_joins_with_keys_of_any_dtype(keys):
    assert jitprim.isin(keys, []).tolist() == [False] * 5
    assert jitprim.join(keys, [], "left")[1].tolist() == [-1] * 5
    assert jitprim.join([], keys, "anti").tolist() == []


@pytest.mark.parametrize("dtype", ["u1", "u8", "f2", "f8"])
def test_a_list_takes_the_dtype_of_the_other_side(dtype):
    keys = X.astype(dtype)
    for listed in ([1, 5], (1.0, 5.0), range(1, 6, 4), [[np.int64(1)], [5]]):
        assert jitprim.isin(keys, listed).tolist() == [False, True, False, True, True]
    assert jitprim.join([9, 4], keys, "left")[1].tolist() == [-1, 2]


def test_no_value_of_a_list_changes_to_fit():
    hashes = np.array([2**63, 2**63 + 1, 1], np.uint64)
    assert jitprim.isin(hashes, [2**63 + 1, 1]).tolist() == [False, True, True]
    for keys, listed in [
        (X, [1.5]),
        (hashes, [-(2**63)]),
        (np.array([2.0**53]), [np.int64(2**53 + 1)]),
        (X.astype("M8[ns]"), [1]),
    ]:
        with pytest.raises(TypeError, match="no dtype holds both exactly"):
            jitprim.isin(keys, listed)


def test_a_list_joins_with_bfloat16(torch):
    assert jitprim.isin(torch.tensor([1, 2, 256]).bfloat16(), [2, 257]).tolist() == [0, 1, 0]


def test_columns_that_differ_are_listed_in_the_error():
    with pytest.raises(TypeError, match=r"\{f0: int64, f1: bool\} and right has \{f0: int64\}"):
        jitprim.join((X, X > 1), (X,))


def test_nat_matches_nothing_in_columns_of_any_order():
    days = np.array(["NaT", "2020-01-01", "2020-01-01"], "M8[D]")
    left, right = {"day": days, "shop": X[:3]}, {"shop": X[[0, 2]], "day": days[:2]}
    assert jitprim.isin(left, right).tolist() == [False, False, True]


def test_a_built_in_operator_folds_each_column_from_its_own_start():
    starts = np.arange(4), np.zeros(4, int)
    sums = jitprim.reduce_by_index(I, (X, I), 4, init=starts)
    assert [each.tolist() for each in sums] == [[6, 2, 9, 3], [0, 1, 4, 0]]
