"""The array libraries: how to see an array's memory, make another, and find the stream."""

import sys
from typing import Any

import numpy as np

from . import _exchange, _types
from ._exchange import Memory, memory_of
from ._runtime import HOST
from ._types import ItemType

Shape = tuple[int, ...]


class Library:
    """NumPy, and whatever it can read. The other libraries override what differs."""

    def device(self, array: Any) -> int:
        return HOST

    def stream(self, device: int) -> tuple[int, Any]:
        """The current stream's handle, and an object that keeps it alive."""
        return 0, None

    def memory(self, array: Any, name: str) -> Memory:
        """Only for arrays on a GPU, whose work is ordered with `stream`."""
        raise NotImplementedError

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        """Only for a GPU."""
        raise NotImplementedError

    def address(self, array: Any) -> int:
        """Only for what `empty` gave."""
        raise NotImplementedError

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        """Only for arrays on the host. It shares their memory, if they have any."""
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; give its filled() or compressed() form")
        array = np.asarray(array)
        return array, _types.of_dtype(array.dtype, name)

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        """`array` holds items of the right size, as unsigned integers if NumPy lacks the type."""
        if item.dtype is None:
            array = array.view(np.dtype(item.name))  # known once ml_dtypes is imported
        return array if array.ndim else array[()]


class Torch(Library):
    def __init__(self) -> None:
        self.torch = torch = sys.modules["torch"]
        self.dtypes = {item: getattr(torch, name, None) for name, item in _types.BUILTINS.items()}
        self.items = {dtype: item for item, dtype in self.dtypes.items()}
        self.raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)

    def device(self, array: Any) -> int:
        if array.is_cuda:
            return int(array.get_device())
        if not array.is_cpu:
            raise ValueError(f"a tensor is on device {array.device}, which is not supported")
        return HOST

    def stream(self, device: int) -> tuple[int, Any]:
        if self.raw_stream:  # the public way takes several microseconds
            return self.raw_stream(device), None
        return self.torch.cuda.current_stream(device).cuda_stream, None

    def _item(self, array: Any, name: str) -> ItemType:
        if array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is a lazy view; call resolve_conj() or resolve_neg() first")
        return self.items.get(array.dtype) or _types.of_dtype(array.dtype, name)

    def memory(self, array: Any, name: str) -> Memory:
        item = self._item(array, name)
        strides = None if array.is_contiguous() else [item.size * s for s in array.stride()]
        return memory_of((array.data_ptr(), item, array.shape, strides))

    def _dtype(self, item: ItemType) -> Any:
        if not self.dtypes.get(item):
            raise TypeError(f"PyTorch has no dtype for {item.name}")
        return self.dtypes[item]

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        dtype = self._dtype(item)
        return like.new_empty(shape) if dtype is like.dtype else like.new_empty(shape, dtype=dtype)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        item, array = self._item(array, name), array.detach()
        return (array.view(self.torch.int16) if item.dtype is None else array).numpy(), item

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        dtype = self._dtype(item)
        return self.torch.from_numpy(array).view(dtype)


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def device(self, array: Any) -> int:
        return int(array.data.device_id)

    def stream(self, device: int) -> tuple[int, Any]:
        stream = self.cupy.cuda.get_current_stream(device)
        return stream.ptr, stream

    def memory(self, array: Any, name: str) -> Memory:
        strides = None if array._c_contiguous else array.strides
        return memory_of((array.data.ptr, _types.of_dtype(array.dtype, name), array.shape, strides))

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        dtype = item.name if item.dtype is None else item.dtype
        if self.cupy.cuda.runtime.getDevice() == device:
            return self.cupy.ndarray(shape, dtype)
        with self.cupy.cuda.Device(device):
            return self.cupy.ndarray(shape, dtype)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)


class Foreign(Library):
    """JAX, or any other that has DLPack or __cuda_array_interface__."""

    def device(self, array: Any) -> int:
        return _exchange.device_of(array)

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return _exchange.DeviceArray(device, shape, item)
        space = like.__array_namespace__()
        return space.empty(shape, dtype=self._dtype(space, item), device=like.device)

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        readable = array if hasattr(array, "__array__") else np.from_dlpack(array)
        return super().to_numpy(readable, name)

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        result = super().from_numpy(like, array, item)
        if not hasattr(like, "__array_namespace__"):
            return result
        return like.__array_namespace__().asarray(result)

    @staticmethod
    def _dtype(space: Any, item: ItemType) -> Any:
        """JAX narrows 64-bit types unless it is told otherwise; results then convert."""
        if not hasattr(space, item.name):
            raise TypeError(f"{space.__name__} has no dtype for {item.name}")
        return space.result_type(getattr(space, item.name))


NUMPY, FOREIGN = Library(), Foreign()
_by_class: dict[type, Library] = dict.fromkeys((np.ndarray, list, tuple, range), NUMPY)
_by_module: dict[str, Library] = {}


def library_of(array: Any) -> Library | None:
    """None for anything that is not an array."""
    found = _by_class.get(type(array))
    if found:
        return found
    for module, base, make in (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)):
        if isinstance(array, getattr(sys.modules.get(module), base, ())):
            found = _by_class[type(array)] = _by_module.setdefault(module, make())
            return found
    if isinstance(array, np.ndarray | np.generic):
        return NUMPY if isinstance(array, np.ndarray) else None
    if hasattr(array, "__dlpack__") or hasattr(array, "__cuda_array_interface__"):
        return FOREIGN
    return NUMPY if hasattr(array, "__array__") else None
