"""Arrays of libraries that we do not know: DLPack and __cuda_array_interface__."""

import ctypes
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from . import _abi, _runtime, _types
from ._types import ItemType


class Memory(NamedTuple):
    """An array on a GPU."""

    address: int
    item: ItemType
    shape: Sequence[int]
    strides: Sequence[int] | None  # in bytes; None if the items lie in row-major order with no gaps


# Memory(*fields), for the paths of a warm call: it runs no Python code.
memory_of: Callable[[tuple[Any, ...]], Memory] = functools.partial(tuple.__new__, Memory)


def strides_with_gaps(
    shape: Sequence[int], strides: Sequence[int], item: ItemType
) -> Sequence[int] | None:
    """`strides` as Memory holds them."""
    dense = [item.size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    pairs = zip(shape, strides, dense, strict=True)
    return strides if all(shape) and any(size > 1 and a != b for size, a, b in pairs) else None


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_DL_CPU, _DL_CUDA, _DL_PINNED, _DL_MANAGED = 1, 2, 3, 13
_DL_CODES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DL_BOOL, _LEGACY_STREAM = 6, 1
_POINTER_DEVICE_ORDINAL = 9

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def device_of(array: Any) -> int:
    if hasattr(array, "__dlpack_device__"):
        kind, ordinal = array.__dlpack_device__()
        if kind not in (_DL_CPU, _DL_PINNED, _DL_CUDA, _DL_MANAGED):
            raise ValueError(f"an array is on a device of DLPack type {kind}, not a CUDA GPU")
        return _runtime.HOST if kind in (_DL_CPU, _DL_PINNED) else int(ordinal)
    address, found = array.__cuda_array_interface__["data"][0], c_int32()
    if address and _driver().cuPointerGetAttribute(
        ctypes.byref(found), _POINTER_DEVICE_ORDINAL, c_uint64(address)
    ):
        raise ValueError(f"a {type(array).__name__} points to no GPU's memory")
    return found.value


def borrow(array: Any, name: str, queue: _runtime.Queue, pins: _abi.Pins, write: bool) -> Memory:
    """The array's memory, ready for the queue's stream and valid while `pins` lives."""
    if write and hasattr(array, "at"):  # as JAX's have, in place of assignment
        raise ValueError(f"{name} is written to, but a {type(array).__name__} is immutable")
    if hasattr(array, "__dlpack__") and not getattr(getattr(array, "dtype", 0), "names", None):
        pins.append(array.__dlpack__(stream=queue.stream or _LEGACY_STREAM))
        return _read_capsule(pins[-1], name)
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None or (write and interface["data"][1]):
        raise ValueError(f"{name} is masked, or is read-only")
    if interface.get("stream") and _driver().cuStreamSynchronize(c_void_p(interface["stream"])):
        raise _abi.Error(f"cannot wait for the stream of {name}")
    structured = interface["typestr"][1] == "V" and interface.get("descr")
    item = _types.of_dtype(getattr(array, "dtype", structured or interface["typestr"]), name)
    shape, strides = interface["shape"], interface.get("strides")
    gaps = strides and strides_with_gaps(shape, strides, item)
    return Memory(interface["data"][0] or 0, item, shape, gaps or None)


def _read_capsule(capsule: Any, name: str) -> Memory:
    """The capsule is left unclaimed, so that its own end releases the tensor."""
    tensor = _DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    dtype = "bool" if tensor.code == _DL_BOOL else f"{_DL_CODES.get(tensor.code)}{tensor.bits}"
    if dtype not in _types.BUILTINS or tensor.lanes != 1:
        raise TypeError(f"{name}: a dtype of {tensor.bits} bits, DLPack code {tensor.code}")
    item, shape, strides = _types.BUILTINS[dtype], tensor.shape[: tensor.ndim], None
    if tensor.strides:
        in_bytes = [item.size * stride for stride in tensor.strides[: tensor.ndim]]
        strides = strides_with_gaps(shape, in_bytes, item)
    return Memory((tensor.data or 0) + tensor.byte_offset, item, shape, strides)


class DeviceArray:
    """A result for inputs whose library offers no way to make one. Any CUDA library can wrap it."""

    def __init__(self, device: int, shape: tuple[int, ...], item: ItemType) -> None:
        self.shape, self._device = shape, device
        self.dtype = np.dtype(item.name) if item.dtype is None else item.dtype
        self._address = _runtime.queue(device).allocate(math.prod(shape) * item.size)
        weakref.finalize(self, _free, device, self._address).atexit = False

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self._address, False),
            "shape": self.shape,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
        }

    def get(self) -> np.ndarray[Any, Any]:
        """A copy on the host."""
        host, queue = np.empty(self.shape, self.dtype), _runtime.queue(self._device)
        _abi.check(_abi.download(queue.handle, host.ctypes.data, self._address, host.nbytes))
        return host


def _free(device: int, address: int) -> None:
    """Unlike jp_free, this waits for every stream on which a borrower may have used the memory."""
    _driver().cuCtxSynchronize()
    _abi.free(_runtime.queue(device).handle, address)
