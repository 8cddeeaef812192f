"""Most tests take `kind`, and so run with NumPy arrays and with each library that is there."""

import gc
import importlib
import os
import warnings
from collections.abc import Callable
from typing import NamedTuple

import jitprim
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from jitprim import _core, _runtime

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
settings.register_profile(
    "quick",
    max_examples=20,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

with warnings.catch_warnings():
    warnings.simplefilter("ignore", RuntimeWarning)
    ON_GPU = jitprim.info().backend == "cuda"


class Kind(NamedTuple):
    put: Callable
    get: Callable
    on_gpu: bool = False

    def assert_equal(self, result, expected):
        expected = np.asarray(expected)
        assert isinstance(result, type(self.put(np.zeros(1, np.int32))) | np.generic)
        np.testing.assert_array_equal(self.get(result), expected)
        assert self.get(result).shape == expected.shape


def framework(name):
    """CI must have it; elsewhere its tests are skipped."""
    if os.environ.get("CI") and name != "cupy":
        return importlib.import_module(name)
    return pytest.importorskip(name, reason=f"needs {name}; see tools/setup --help")


@pytest.fixture(scope="session")
def gpu():
    if not ON_GPU:
        pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def torch():
    return framework("torch")


@pytest.fixture(scope="session")
def cuda_torch(gpu):
    torch = framework("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs a build of PyTorch with CUDA")
    return torch


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    """Of PyTorch's tensors."""
    request.getfixturevalue("torch" if request.param == "cpu" else "cuda_torch")
    return request.param


@pytest.fixture(scope="session")
def cupy(gpu):
    return framework("cupy")


@pytest.fixture(scope="session")
def jax():
    return framework("jax")


class Driver:
    def __init__(self):
        self.waits, self.homes, self.managed = [], {}, set()

    def wait_for(self, device, stream=None):
        self.waits.append((device, stream))

    def locate(self, address):
        return self.homes[address], address in self.managed


@pytest.fixture
def driver(monkeypatch):
    """Two made-up GPUs: the cpu back end, with a mock driver."""
    driver, context = Driver(), _runtime.context(_runtime.HOST)
    monkeypatch.setattr(_core, "wait_for", driver.wait_for)
    monkeypatch.setattr(_core, "locate", driver.locate)
    monkeypatch.setattr(_runtime, "_contexts", {**_runtime._contexts, 0: context, 1: context})
    yield driver
    gc.collect()
    jitprim.free_scratch()


class Capsules:
    """A NumPy array that claims to be on GPU 0."""

    def __init__(self, items):
        self.items = items

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version=None):
        return self.items.__dlpack__(max_version=max_version)


@pytest.fixture
def resident(torch):
    """A device whose tensors are used where they are, as on a GPU.

    With no GPU, the cpu back end stands in for one. Its memory is the host's.
    """
    if ON_GPU:
        if not torch.cuda.is_available():
            pytest.skip("needs a build of PyTorch with CUDA")
        yield "cuda"
        return
    library = jitprim._places._arrays.library_of(torch.empty(0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "device", lambda tensor: 0)
        patch.setattr(library, "raw_stream", lambda device: 0)
        patch.setattr(_core, "wait_for", lambda device: None)
        patch.setitem(_runtime._contexts, 0, _runtime.context(_runtime.HOST))
        yield "cpu"
    jitprim.free_scratch()


@pytest.fixture(scope="session", params=["numpy", "torch", "cupy"])
def kind(request):
    if request.param == "numpy":
        return Kind(np.array, np.asarray)
    library = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return Kind(library.array, library.asnumpy, on_gpu=True)
    on_gpu = ON_GPU and library.cuda.is_available()
    return Kind(
        lambda x: library.from_numpy(np.array(x)).to("cuda" if on_gpu else "cpu"),
        lambda x: x.cpu().numpy(),
        on_gpu,
    )
