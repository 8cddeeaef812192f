"""Streams, graphs, memory and mixed libraries, on a GPU."""

from concurrent.futures import ThreadPoolExecutor

import jitprim
import numpy as np
import pytest


@pytest.fixture
def torch(cuda_torch):
    return cuda_torch


def captured(torch, graph):
    """Once a test has used JAX, a thread of XLA polls its streams and spoils a global capture."""
    return torch.cuda.graph(graph, capture_error_mode="thread_local")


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
    with captured(torch, graph):
        kept = jitprim.select(x, "x > limit", limit=0.25, count=count)
        result = jitprim.sort(jitprim.head(kept, count))
    for _ in range(3):
        x.uniform_()
        graph.replay()
        assert torch.equal(result[:count], torch.sort(x[x > 0.25]).values)


class Bare:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_the_cuda_array_interface_alone(cupy):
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
        jitprim.for_each(1, "t[0] = 1", t=x[::2])
    with pytest.raises(TypeError, match="float8_e5m2"):
        jitprim.reduce(x.to(torch.float8_e5m2))


def test_an_interface_on_a_thread_with_no_context(cupy):
    x = Bare(cupy.arange(5))
    assert x.__cuda_array_interface__["stream"] == 1
    with ThreadPoolExecutor() as pool:
        assert pool.submit(lambda: jitprim.reduce(x).get()).result() == 10


def test_managed_memory(cupy):
    x = cupy.ndarray(3, "i8", cupy.cuda.malloc_managed(24))
    x[:] = cupy.array([3, 1, 2])
    assert jitprim.sort(Bare(x)).get().tolist() == [1, 2, 3]


def test_views_of_a_second_library(torch, cupy):
    z = torch.tensor([1j, 2j, 3j], device="cuda")
    assert jitprim.sort_by_key(cupy.array([2, 1, 0]), z.conj().imag)[1].tolist() == [-3, -2, -1]
    keys = torch.tensor([1, 2, 0], device="cuda")
    assert jitprim.sort_by_key(keys, cupy.arange(3)[::-1])[1].tolist() == [0, 2, 1]


def test_waits_for_the_stream_of_a_second_library(torch, cupy):
    keys, values = cupy.zeros(1000, "i4"), torch.zeros(1000, device="cuda")
    jitprim.reduce_by_key(keys, values)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        assert jitprim.reduce_by_key(keys, values.add_(1))[1].tolist() == [1000]


def test_a_jax_table_on_the_gpu_is_only_read(cupy, jax):
    y, t = cupy.zeros(3, "i4"), jax.numpy.arange(3)
    jitprim.for_each(3, "y[i] = *(t + i)", y=y, t=t)
    with pytest.raises(ValueError, match="t is written to"):
        jitprim.for_each(3, "t[i] = y[i] + 1", y=y, t=t)
    assert y.tolist() == t.tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_an_external_stream_may_end_after_a_call(request, cupy, name):
    library = request.getfixturevalue(name)
    x = library.from_dlpack(cupy.ones(1 << 20))
    for _ in range(3):
        handle = cupy.cuda.runtime.streamCreate()
        with library.cuda.ExternalStream(handle):
            jitprim.scan(x, out=x)
        assert jitprim._runtime.queue(0).stream == 0
        cupy.cuda.runtime.streamDestroy(handle)
        x[:] = 1
        assert jitprim.reduce(x).item() == 1 << 20


def test_scratch_comes_from_the_cache_of_torch(torch):
    x = torch.rand(1 << 24, device="cuda")
    jitprim.sort(x, out=x)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    jitprim.sort(x.uniform_(), out=x)
    assert torch.cuda.max_memory_allocated() >= before + x.nbytes
    assert torch.cuda.memory_allocated() == before
    assert (x[:-1] <= x[1:]).all()


@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_a_call_that_waits_says_how_to_be_captured(torch):
    x = torch.ones(9, device="cuda")
    with captured(torch, torch.cuda.CUDAGraph()):
        with pytest.raises(jitprim.Error, match="count="):
            jitprim.select(x, "x > 0")
        with pytest.raises(jitprim.Error, match="`range`"):
            jitprim.histogram(x)


def test_bad_data_in_a_graph_is_raised_by_a_later_call(torch):
    x, edges = torch.ones(9, device="cuda"), torch.arange(3.0, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with captured(torch, graph):
        jitprim.histogram(x, edges)
    edges[1] = 7
    graph.replay()
    torch.cuda.synchronize()
    with pytest.raises(jitprim.DataError, match="edges"):
        jitprim.scan(x, out=x)
    assert jitprim.reduce(x).item() == 9
