"""Arrays of libraries that we do not know: DLPack and __cuda_array_interface__."""

import math
import weakref
from typing import Any

import numpy as np

from .. import _core, _runtime, _types
from .._errors import ReadOnlyError
from .._memory import Memory, Pointer, Shape, strides_with_gaps
from .._types import ItemType

_DL_CPU, _DL_CUDA, _DL_PINNED, _DL_MANAGED = 1, 2, 3, 13
_DL_READ_ONLY, _DL_COPIED = 1, 2
_LEGACY_STREAM = 1
_DL_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_DL_TYPES = {  # code and bits
    item: (_DL_CODES[name.rstrip("0123456789")], 8 * item.size)
    for name, item in _types.BUILTINS.items()
}
_BY_DL_TYPE = {(*dl_type, 1): item for item, dl_type in _DL_TYPES.items()}


def device_of(array: Any) -> int:
    if hasattr(array, "__dlpack_device__"):
        kind, ordinal = array.__dlpack_device__()
        if kind not in (_DL_CPU, _DL_PINNED, _DL_CUDA, _DL_MANAGED):
            raise ValueError(f"an array is on a device of DLPack type {kind}, not a CUDA GPU")
        return _runtime.HOST if kind in (_DL_CPU, _DL_PINNED) else int(ordinal)
    interface = array.__cuda_array_interface__
    found = _core.locate(interface["data"][0])[0] if all(interface["shape"]) else 0
    if found is None:
        raise ValueError(f"a {type(array).__name__} points to no GPU's memory")
    return max(found, 0)


def roams(array: Any) -> bool:
    """Whether a GPU's array is empty or managed, so that any other GPU can use it too."""
    if hasattr(array, "__dlpack_device__"):
        return array.__dlpack_device__()[0] == _DL_MANAGED or not all(getattr(array, "shape", ()))
    interface = array.__cuda_array_interface__
    return not all(interface["shape"]) or _core.locate(interface["data"][0])[1]


def borrow(array: Any, name: str, device: int, stream: int, pins: list[Any], write: bool) -> Memory:
    """The array's memory, ready for the stream and valid while `pins` lives."""
    if hasattr(array, "__dlpack__") and not getattr(getattr(array, "dtype", 0), "names", None):
        try:
            pins.append(array.__dlpack__(stream=stream or _LEGACY_STREAM, max_version=(1, 0)))
        except TypeError:  # which is how the protocol says that a library has no versions
            pins.append(array.__dlpack__(stream=stream or _LEGACY_STREAM))
        return _read_capsule(pins[-1], name, write)
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ValueError(f"{name} is masked")
    if write and interface["data"][1]:
        raise ReadOnlyError(name, "is read-only")
    if interface.get("stream") and all(interface["shape"]):
        _core.wait_for(device, interface["stream"])
    structured = interface["typestr"][1] == "V" and interface.get("descr")
    item = _types.of_dtype(getattr(array, "dtype", structured or interface["typestr"]), name)
    shape, strides = interface["shape"], interface.get("strides")
    gaps = strides and strides_with_gaps(shape, strides, item)
    return Memory(Pointer(interface["data"][0] or 0), item, tuple(shape), gaps or None)


def _read_capsule(capsule: Any, name: str, write: bool) -> Memory:
    address, dl_type, shape, steps, flags = _core.read_capsule(capsule, name)
    if write and flags & _DL_READ_ONLY:
        raise ReadOnlyError(name, "is read-only")
    if write and flags & _DL_COPIED:
        raise ReadOnlyError(name, "gives only copies of its items")
    if not (item := _BY_DL_TYPE.get(dl_type)):
        raise TypeError(f"{name}: a dtype of {dl_type[1]} bits, DLPack code {dl_type[0]}")
    strides = steps and strides_with_gaps(shape, [item.size * step for step in steps], item)
    return Memory(Pointer(address), item, shape, strides or None)


class DeviceArray:
    """A result for inputs whose library offers no way to make one. Any CUDA library can wrap it."""

    def __init__(self, device: int, shape: Shape, item: ItemType) -> None:
        self.shape, self.device, self._item = shape, device, item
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

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DL_CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The call that made it has waited, so it is ready for any stream."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray lends its own memory, and makes no copies")
        if self._item not in _DL_TYPES:
            raise BufferError(f"DLPack has no type for {self.dtype}")
        dl_type, is_versioned = _DL_TYPES[self._item], bool(max_version and max_version[0] >= 1)
        return _core.make_capsule(
            self, self._address, self.device, dl_type, self.shape, is_versioned
        )

    def get(self) -> np.ndarray[Any, Any]:
        """A copy on the host."""
        host, queue = np.empty(self.shape, self.dtype), _runtime.queue(self.device)
        queue.download(host.ctypes.data, self._address, host.nbytes)
        return host


def _free(device: int, address: int) -> None:
    """Unlike jp_free, this waits for every stream on which a borrower may have used the memory."""
    _core.wait_for(device)
    _runtime.queue(device).free(address)
