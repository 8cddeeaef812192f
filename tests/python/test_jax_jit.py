"""jax.jit, grad and vmap."""

import jitprim
import numpy as np
import pytest
from traced_calls import CALLS, DIFFERENTIABLE, assert_same, inputs, points, some


@pytest.fixture(scope="module")
def jnp(jax):
    return jax.numpy


@pytest.mark.parametrize("name", some(CALLS, "scan", "columns", "quantile", "count", "captured"))
def test_jit_gives_what_an_eager_call_does(jax, jnp, name):
    arrays = list(map(jnp.asarray, inputs(13, 7)))
    with_sorted_keys = jax.tree.map(lambda x: x, CALLS[name](*arrays))
    assert_same(jax.jit(CALLS[name])(*arrays), with_sorted_keys, np.asarray)


def test_a_call_stays_in_xla(jax, jnp):
    text = jax.jit(jitprim.scan).lower(jnp.ones(5)).as_text()
    assert "custom_call @jitprim" in text
    assert "callback" not in text


def test_host_arrays_are_constants_and_loops_hold_calls(jax, jnp):
    table = np.array([2**40, 1, 2**41])

    def step(total, x):
        return total + jitprim.reduce(x, segments=[0, 1, 3]), jitprim.find(
            x, lambda _, i: table[i] > 2**40
        )

    totals, found = jax.lax.scan(step, jnp.zeros(2), jnp.arange(6.0).reshape(2, 3))
    assert (totals.tolist(), found.tolist()) == ([3, 12], [2, 2])
    on_host = jax.device_put(np.arange(4.0, dtype="f4"), jax.devices("cpu")[0])
    assert jax.jit(jitprim.scan)(on_host).tolist() == [0, 1, 3, 6]


def test_a_long_call_takes_scratch_from_xla(gpu, jax, jnp):
    x = jax.random.normal(jax.random.key(0), (3_000_001,))
    function = jax.jit(lambda x: jitprim.sort(x * 2) + jitprim.sort(-x))
    for _ in range(3):
        np.testing.assert_allclose(function(x), jnp.sort(x * 2) + jnp.sort(-x), rtol=1e-6)


def test_what_cannot_be_traced_says_why(jax, jnp):
    x = jnp.arange(4.0)
    with pytest.raises(TypeError, match="give `count=`"):
        jax.jit(lambda x: jitprim.select(x, "x > 1"))(x)
    with pytest.raises(ValueError, match="count=True"):
        jax.jit(lambda x: jitprim.select(x, "x > 1", count=jnp.zeros((), int)))(x)
    with pytest.raises(ValueError, match="immutable"):
        jax.jit(lambda x: jitprim.sort(x, out=x))(x)
    with pytest.raises(Exception, match=r"op:1:5: error"):
        jax.jit(lambda x: jitprim.reduce(x, "a + oops"))(x).block_until_ready()


@pytest.mark.parametrize(
    "name", some(DIFFERENTIABLE, "max", "backwards", "by index", "sort", "select")
)
def test_gradients_agree_with_differences(jax, jnp, name):
    from jax.test_util import check_grads

    with jax.enable_x64():
        function = jax.jit(lambda x, y: DIFFERENTIABLE[name](x, y, jnp.asarray))
        check_grads(function, tuple(map(jnp.asarray, points())), order=1, modes=["rev"])


def test_complex_gradients_and_those_of_gradients(jax, jnp):
    from jax.test_util import check_grads

    x, y = points()
    with jax.enable_x64():
        arrays = tuple(map(jnp.asarray, (x + 1j * y, x * y - 1j * x, y[:3])))
        check_grads(
            jax.jit(lambda a, b, h: jitprim.recurrence(a, b, init=h)),
            arrays,
            order=2,
            modes=["rev"],
        )


def test_each_operand_gets_its_own_gradient(jax, jnp):
    x = jnp.array([2.0, 3, 4])
    found = jax.grad(lambda a, b: jitprim.recurrence(a, b)[2], (0, 1))(x, x)
    assert [each.tolist() for each in found] == [[0, 8, 9], [12, 4, 1]]
    found = jax.grad(lambda x, w: jitprim.top_k(x, 1, lambda a, b: a * w < b * w)[0][0], (0, 1))(
        x, -1.0
    )
    assert [each.tolist() for each in found] == [[0, 0, 1], 0]


def test_shard_map_knows_that_results_differ_by_shard(jax, jnp):
    mesh, rows = jax.make_mesh((1,), ("rows",)), jax.sharding.PartitionSpec("rows")
    sums = jax.shard_map(
        lambda x, start: jitprim.scan(x, init=start, axis=1),
        mesh=mesh,
        in_specs=(rows, jax.sharding.PartitionSpec()),
        out_specs=rows,
    )
    with jax.set_mesh(mesh):
        x = jax.device_put(jnp.ones((2, 3)), rows)
        found = jax.jit(jax.grad(lambda *each: sums(*each).sum(), (0, 1)))(x, 0.5)
    assert [each.tolist() for each in found] == [[[3, 2, 1]] * 2, 6]


def test_any_other_gradient_fails_only_when_it_is_asked_for(jax, jnp):
    x = jnp.array([3.0, 1, 2])
    with pytest.raises(TypeError, match="no gradient for this call"):
        jax.grad(lambda x: jitprim.scan(x, "a * b").sum())(x)
    with pytest.raises(TypeError, match="no gradient for this call"):
        jax.grad(lambda w: jitprim.transform(x, lambda v: v * w).sum())(2.0)

    def loss(x):
        return x[jitprim.argmax(x)] * jax.lax.stop_gradient(jitprim.scan(x, "a * b")[2])

    assert jax.grad(loss)(x).tolist() == [6, 0, 0]


# Each is of a matrix and a row, and says whether it is one call when the row alone has the batch.
BATCHED = {
    "reduce": (lambda x, y: jitprim.reduce(x, init=y, axis=0), True),
    "whole": (lambda x, y: jitprim.reduce(x, "max", y[0], keepdims=True), True),
    "argmax": (lambda x, y: jitprim.argmax(x * y), True),
    "scan": (lambda x, y: jitprim.scan(x, init=y[:1]), True),
    "recurrence": (lambda x, y: jitprim.recurrence(y, x, axis=0, init=y), True),
    "sort": (lambda x, y: jitprim.sort_by_key(x[0], (y, y + 1)), True),
    "top_k": (lambda x, y: jitprim.top_k(x + y, 2, axis=0), True),
    "search": (lambda x, y: jitprim.search(jitprim.sort(y), x), True),
    "quantile": (lambda x, y: jitprim.quantile(x - y, [0.1, 0.5], axis=1), True),
    "captured": (lambda x, y: jitprim.argsort(x[0], lambda a, b: a * y[0] < b * y[0]), False),
    "no axes": (lambda x, y: jitprim.transform(y, "x * i") + x, False),
}


@pytest.mark.parametrize("name", BATCHED)
def test_vmap_gives_each_member_its_own_result(jax, jnp, name):
    function, is_one_call = BATCHED[name]
    xs, ys = jnp.asarray(inputs(15, 4)[0].reshape(5, 3, 4)), jnp.asarray(inputs(5, 4)[0])
    one = jax.jit(function)
    for axes in some([(0, 0), (None, 0), (0, None)], (None, 0)):
        arrays = [each if axis == 0 else each[0] for each, axis in zip((xs, ys), axes, strict=True)]
        members = [one(xs[k * (axes[0] == 0)], ys[k * (axes[1] == 0)]) for k in range(5)]
        expected = jax.tree.map(lambda *each: np.stack(each), *members)
        assert_same(jax.jit(jax.vmap(function, axes))(*arrays), expected, np.asarray)
    assert (
        "scan[" not in str(jax.make_jaxpr(jax.vmap(function, (None, 0)))(xs[0], ys))
    ) == is_one_call


def test_vmap_and_grad_nest_in_either_order(jax, jnp):
    def loss(a, b):
        return jitprim.top_k(jitprim.recurrence(a, b), 2)[0].sum()

    a, b = (jnp.asarray(inputs(6, k)[0][:, :5]) for k in (5, 6))
    expected = np.stack([jax.grad(loss)(a[k], b[k]) for k in range(2)])
    assert_same(jax.jit(jax.vmap(jax.grad(loss)))(a, b)[:2], expected, np.asarray)
    assert_same(
        jax.grad(lambda a: jax.vmap(jax.jit(loss))(a, b).sum())(a)[:2], expected, np.asarray
    )
