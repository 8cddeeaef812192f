"""Most tests take `kind`, and so run with NumPy arrays and with each GPU library that is there."""

import os
import warnings
from collections.abc import Callable
from typing import NamedTuple

import jitprim
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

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

    def assert_equal(self, result, expected):
        expected = np.asarray(expected)
        assert isinstance(result, type(self.put(np.zeros(1, np.int32))) | np.generic)
        np.testing.assert_array_equal(self.get(result), expected)
        assert self.get(result).shape == expected.shape


def gpu_library(name):
    if not ON_GPU:
        pytest.skip("needs a GPU")
    return pytest.importorskip(name)


@pytest.fixture(scope="session")
def torch():
    return gpu_library("torch")


@pytest.fixture(scope="session")
def cupy():
    return gpu_library("cupy")


@pytest.fixture(scope="session")
def jax():
    return gpu_library("jax")


@pytest.fixture(scope="session", params=["numpy", "torch", "cupy"])
def kind(request):
    if request.param == "numpy":
        return Kind(np.array, np.asarray)
    library = gpu_library(request.param)
    if request.param == "torch":
        return Kind(lambda x: library.from_numpy(np.array(x)).cuda(), lambda x: x.cpu().numpy())
    return Kind(library.array, library.asnumpy)
