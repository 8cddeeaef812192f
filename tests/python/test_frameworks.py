"""What PyTorch and JAX expect of their arrays, on the host and on a GPU."""

import jitprim
import numpy as np
import pytest
from jitprim import computed

SCALE = 'extern "C" __global__ void scale(float *y, const float *x) { y[0] = 2 * x[0]; }'


@pytest.mark.parametrize("dtype", ["int64", "float32", "bfloat16"])
def test_agrees_with_torch(torch, device, dtype):
    n = 1_100_003 if device == "cuda" else 1003
    torch.manual_seed(0)
    x = torch.randint(-99, 99, (n,), device=device).to(getattr(torch, dtype))
    values, indices = torch.sort(x, stable=True)
    assert torch.equal(jitprim.sort(x), values)
    assert torch.equal(jitprim.argsort(x), indices)
    assert torch.equal(jitprim.top_k(x, 100)[0], torch.topk(x, 100).values)
    wide = torch.float64
    assert torch.equal(jitprim.scan(x, dtype=wide), torch.cumsum(x, 0, dtype=wide))
    assert torch.equal(jitprim.unique(values), torch.unique_consecutive(values))
    assert jitprim.histogram(x, 1).tolist() == [n]


def test_sums_have_the_type_of_torch(torch, device):
    x = torch.tensor([200, 100], dtype=torch.uint8, device=device)
    for items in (x, x > 0):
        torch.testing.assert_close(jitprim.reduce(items), items.sum())
        torch.testing.assert_close(jitprim.scan(items), items.cumsum(0))


def test_bfloat16_in_code(torch, device):
    x = torch.tensor([-0.1, 0.1], dtype=torch.bfloat16, device=device)
    assert jitprim.argselect(x, "x == c", c=0.1).tolist() == [1]
    assert torch.equal(jitprim.transform(x, "max(x, 0)"), x.relu())


def test_lazy_views_are_read_and_never_written(torch, device):
    z = torch.tensor([1j, 2j], device=device)
    assert jitprim.reduce(z.conj()).item() == -3j
    assert jitprim.sort(z.conj().imag).tolist() == [-2, -1]
    with pytest.raises(ValueError, match="out is written to"):
        jitprim.scan(z * 2, out=z.conj())


WRITES = {
    "out": lambda x: jitprim.sort(x, out=x),
    "view": lambda x: jitprim.sort(x[1:], out=x[1:]),
    "total": lambda x: jitprim.scan(x.clone(), total=x[0]),
    "for_each": lambda x: jitprim.for_each(3, "y[i] = 7", y=x),
    "atomic": lambda x: jitprim.for_each(3, "atomicAdd(&y[0], 1.f)", y=x),
    "scatter": lambda x: jitprim.transform(x + 1, out=computed("y[i] = v", "f4", y=x)),
    "launch": lambda x: jitprim.launch(SCALE, "scale", x, x + 1, grid=1, block=1),
}
READS = {
    "input": lambda x: jitprim.sort(x),
    "for_each": lambda x: jitprim.for_each(3, "y[i] = sqrtf(t[i]) + t[0]", y=x + 1, t=x),
    "launch": lambda x: jitprim.launch(SCALE, "scale", x + 1, x, grid=1, block=1),
    "plan": lambda x: jitprim.Plan(jitprim.transform, x, out=x),
}


@pytest.fixture
def x(torch, device):
    return torch.tensor([3.0, 1, 2], device=device)


@pytest.fixture
def w(x):
    return x.clone().requires_grad_()


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_backward_knows_that_a_saved_tensor_was_written(w, x, write):
    loss = (w * x).sum()
    write(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_backward_works_after_a_saved_tensor_was_read(w, x, read):
    loss = (w * x).sum()
    read(x)
    read(w)
    loss.backward()
    assert w.grad.tolist() == [3, 1, 2]


def written(y, w):
    jitprim.for_each(3, "y[i] = t[i]", y=y, t=w)
    return y


LOSSES = {
    "input": lambda w, x: jitprim.reduce(w * w, "a * b"),
    "trimmed": lambda w, x: jitprim.unique(w),
    "trimmed out": lambda w, x: jitprim.select(w, "x > 1", out=x),
    "values": lambda w, x: jitprim.unique_by_key(x, w)[1],
    "binding": lambda w, x: jitprim.transform(x, "x * t[i]", t=w),
    "init": lambda w, x: jitprim.reduce(x, "a * b", init=w[0]),
    "mixed init": lambda w, x: jitprim.reduce((x, x), "product", init=(1.0, w[0]))[1],
    "q": lambda w, x: jitprim.quantile(x, w / 4),
    "overwritten": lambda w, x: jitprim.sort(x, out=w * 2),
    "for_each": lambda w, x: written(x, w),
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_a_gradient_is_never_left_out(w, x, loss):
    total = loss(w, x).sum() + w.sum()
    with pytest.raises(RuntimeError, match="jitprim has no gradient for"):
        total.backward()


def test_an_init_of_numbers_and_tensors_has_its_gradient(w, x):
    sums = jitprim.reduce((x, x), init=(0.5, w[1]))
    (sums[0] + 2 * sums[1]).backward()
    assert ([float(each.detach()) for each in sums], w.grad.tolist()) == ([6.5, 7], [0, 2, 0])


def test_what_needs_no_gradient_works(torch, w):
    w[jitprim.top_k(w, 1)[1]].sum().backward()
    assert w.grad.tolist() == [1, 0, 0]
    with pytest.raises(ValueError, match="leaf"):
        jitprim.sort(w, out=w)
    with torch.no_grad():
        assert not jitprim.reduce(w).requires_grad
        assert jitprim.sort(w, out=w).tolist() == [1, 2, 3]
    with torch.inference_mode():
        y = -w
        assert jitprim.sort(y, out=y).tolist() == [-3, -2, -1]


@pytest.fixture
def dual(torch, x):
    """A copy of x with a tangent of ones, in forward mode."""
    with torch.autograd.forward_ad.dual_level():
        yield torch.autograd.forward_ad.make_dual(x.clone(), torch.ones_like(x))


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_a_tangent_is_never_left_out(dual, x, loss):
    with pytest.raises(RuntimeError, match="no forward mode"):
        loss(dual, x)


def test_a_list_hides_no_tensor_from_autograd(dual, x, w):
    for items, starts in ((x, dual), (x, w), (w, w)):
        with pytest.raises(TypeError, match="init is a list with a tensor that autograd follows"):
            jitprim.reduce(items.cpu()[:, None], axis=1, init=list(starts.cpu()))


def test_a_tangent_beside_a_gradient_is_refused_too(dual, w):
    with pytest.raises(RuntimeError, match="no forward mode"):
        jitprim.reduce(dual * w)


def test_what_needs_no_tangent_works(torch, dual):
    unpack = torch.autograd.forward_ad.unpack_dual
    assert unpack((dual * dual)[jitprim.argsort(dual)]).tangent.tolist() == [2, 4, 6]
    assert jitprim.reduce(dual.detach()) == 6


def test_a_warm_call_sees_a_tangent(torch, resident):
    forward_ad, x = torch.autograd.forward_ad, torch.ones(3, device=resident)
    assert [int(jitprim.reduce(x)) for _ in range(3)] == [3, 3, 3]
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="no forward mode"):
        jitprim.reduce(forward_ad.make_dual(x, x.clone()))


TRANSFORMS = {
    "vmap": lambda func, x: func.vmap(jitprim.reduce)(x[None]),
    "grad": lambda func, x: func.grad(jitprim.reduce)(x),
    "jvp": lambda func, x: func.jvp(jitprim.reduce, (x,), (x,)),
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_a_transform_of_torch_func_is_named_in_its_error(torch, x, transform):
    assert [int(jitprim.reduce(x)) for _ in range(3)] == [6, 6, 6]
    with pytest.raises(TypeError, match=r"torch\.func"):
        transform(torch.func, x)


def test_a_sparse_tensor_is_named_in_its_error(x):
    with pytest.raises(TypeError, match=r"sparse_coo.*to_dense"):
        jitprim.reduce(x.to_sparse())


def test_jax(jax):
    x = jax.numpy.array([3, 1, 2], "int32")
    results = jitprim.sort(x), jitprim.argsort(x), jitprim.select(x, "x > 1"), jitprim.reduce(x)
    assert all(isinstance(result, jax.Array) for result in results)
    assert [result.tolist() for result in results] == [[1, 2, 3], [1, 2, 0], [3, 2], 6]
    middle = jax.numpy.array([1, 3], "int32")
    assert jitprim.argsort(x, segments=middle).tolist() == [-1, 0, 1]
    assert jitprim.histogram(x, 2).tolist() == [1, 2]
    assert jitprim.transform(x, "x * t[0]", t=x).tolist() == [9, 3, 6]


def test_jax_lends_the_scratch_of_a_large_call(jax, monkeypatch):
    monkeypatch.setattr(jitprim._places._place, "MOST_ITEMS_WITH_OWN_SCRATCH", 0)
    x = np.random.default_rng(0).permutation(40_001).astype("i2")
    assert (jitprim.sort(jax.numpy.array(x)) == np.sort(x)).all()


def test_jax_arrays_never_change(jax):
    x = jax.numpy.array([3, 1, 2], "float32")
    for name in ("out", "for_each", "atomic", "scatter", "launch"):
        with pytest.raises(ValueError, match="immutable"):
            WRITES[name](x)
    assert x.tolist() == [3, 1, 2]


@pytest.fixture(params=[False, True])
def x64(request, jax):
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", request.param)
    yield request.param
    jax.config.update("jax_enable_x64", before)


def test_jax_narrows_no_result(jax, x64):
    small = jax.numpy.array([200, 100], "uint8")
    for items in (small, small > 0):
        found, expected = jitprim.reduce(items), items.sum()
        assert (found.dtype, found) == (expected.dtype, expected)
    large = jax.numpy.full(4, 2**30, "int32")
    if x64:
        assert jitprim.reduce(large, dtype=np.int64) == 2**32
    else:
        with pytest.raises(TypeError, match="x64"):
            jitprim.reduce(large, dtype=np.int64)
        with pytest.raises(TypeError, match="x64"):
            jitprim.transform(large, dtype=np.float64)


@pytest.mark.parametrize("number", [1, 0.5])
def test_a_python_number_has_the_dtype_that_jax_gives_it(jax, x64, number):
    def count(indices):
        return jitprim.reduce_by_index(indices, number, 3)

    expected = jax.numpy.array([number, 0, 2 * number])
    for function in (count, jax.jit(count)):
        found = function(jax.numpy.array([2, 0, 2]))
        assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())


def test_count_true_gives_the_count_last(kind):
    x = kind.put(np.array([3, 1, 1, 2], np.int32))
    for _ in range(3):
        (first, second), count = jitprim.select((x, x), flags=x - 1, count=True)
        assert (int(count), first[:2].tolist(), len(second)) == (2, [3, 2], 4)
    keys, lengths, count = jitprim.run_length_encode(x, count=True)
    assert (int(count), keys[:3].tolist(), lengths[:3].tolist()) == (3, [3, 1, 2], [1, 2, 1])
    assert int(jitprim.join(x, x, count=True)[2]) == 6
    assert [each.tolist() for each in jitprim.partition(x, "x < 2", count=True)] == [
        [1, 1, 3, 2],
        2,
    ]
