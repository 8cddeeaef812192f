"""PyTorch, CuPy, JAX and the exchange protocols, on a GPU."""

import jitprim
import numpy as np
import pytest


@pytest.mark.parametrize("dtype", ["int64", "float32", "bfloat16"])
def test_agrees_with_torch(torch, dtype):
    x = torch.randint(-99, 99, (1_000_003,), device="cuda").to(getattr(torch, dtype))
    values, indices = torch.sort(x, stable=True)
    assert torch.equal(jitprim.sort(x), values)
    assert torch.equal(jitprim.argsort(x), indices)
    assert torch.equal(jitprim.top_k(x, 100)[0], torch.topk(x, 100).values)
    assert torch.equal(
        jitprim.scan(x, dtype=torch.float64), torch.cumsum(x, 0, dtype=torch.float64)
    )
    assert torch.equal(jitprim.unique(values), torch.unique_consecutive(values))
    assert torch.equal(jitprim.select(x.cpu(), "x > 0"), x[x > 0].cpu())


def test_agrees_with_cupy(cupy):
    x = cupy.random.default_rng(1).integers(0, 4096, 1_000_003)
    assert (jitprim.sort(x) == cupy.sort(x)).all()
    assert (jitprim.scan(x[::-3]) == cupy.cumsum(x[::-3])).all()
    assert (jitprim.histogram(x, 64, (0, 4096)) == cupy.histogram(x, 64, (0, 4096))[0]).all()


def test_follows_the_stream_of_torch(torch):
    x = torch.zeros(1000, device="cuda")
    jitprim.reduce(x).item()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        assert jitprim.reduce(x.add_(1)).item() == 1000


def test_follows_the_stream_of_cupy(cupy):
    slowly = "long end = clock64() + 50000000; while (clock64() < end) {} y = 1"
    x = cupy.zeros(1000, "float32")
    jitprim.reduce(x).item()
    for _ in range(2):
        with cupy.cuda.Stream(non_blocking=True):
            cupy.ElementwiseKernel("", "float32 y", slowly)(x)
            assert jitprim.reduce(x).item() == 1000


def test_works_in_a_torch_graph(torch):
    x, count = torch.zeros(300_000, device="cuda"), torch.zeros((), dtype=int, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kept = jitprim.select(x, "x > limit", limit=0.25, count=count)
        result = jitprim.sort(jitprim.head(kept, count))
    for _ in range(3):
        x.uniform_()
        graph.replay()
        assert torch.equal(result[:count], torch.sort(x[x > 0.25]).values)


def test_jax(jax):
    x = jax.numpy.array([3, 1, 2], "int32")
    results = jitprim.sort(x), jitprim.argsort(x), jitprim.select(x, "x > 1"), jitprim.reduce(x)
    assert all(isinstance(result, jax.Array) for result in results)
    assert [result.tolist() for result in results] == [[1, 2, 3], [1, 2, 0], [3, 2], 6]
    middle = jax.numpy.array([1, 3], "int32")
    assert jitprim.argsort(x, segments=middle).tolist() == [-1, 0, 1]
    with pytest.raises(ValueError, match="immutable"):
        jitprim.sort(x, out=x)


def test_the_cuda_array_interface_alone(cupy):
    class Bare:
        def __init__(self, array):
            self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    result = jitprim.select(Bare(cupy.arange(10)[::2]), "x > 2")
    assert result.get().tolist() == cupy.asarray(result).tolist() == [4, 6, 8]


def test_two_libraries_in_one_call(torch, cupy):
    kept = jitprim.select(torch.arange(4, device="cuda"), flags=cupy.array([0, 1, 1, 0]))
    assert isinstance(kept, torch.Tensor)
    assert kept.tolist() == [1, 2]


def test_refusals(torch):
    x = torch.ones(4, device="cuda")
    with pytest.raises(ValueError, match=r"flags is on the host, but .* GPU 0"):
        jitprim.select(x, flags=np.ones(4))
    with pytest.raises(ValueError, match="t is not contiguous"):
        jitprim.transform(x, "t[0]", t=x[::2])
    with pytest.raises(ValueError, match="lazy view"):
        jitprim.reduce(x.to(torch.complex64).conj())
    with pytest.raises(TypeError, match="float8_e5m2"):
        jitprim.reduce(x.to(torch.float8_e5m2))
