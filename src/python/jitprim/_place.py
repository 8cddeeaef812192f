"""Where a call runs: it gives the C library each array's device memory, and brings results back."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _abi, _exchange, _runtime
from ._arrays import FOREIGN, NUMPY, Library, Shape, library_of
from ._exchange import Memory, memory_of
from ._runtime import HOST
from ._types import ItemType


def _where(device: int) -> str:
    return "the host" if device == HOST else f"GPU {device}"


class Place:
    """Arrays on a GPU, used where they are. `like` is the one that results resemble."""

    __slots__ = ("device", "library", "like", "must_wait", "pins", "queue")

    def __init__(self, like: Any, library: Library, device: int) -> None:
        self.like, self.library, self.device = like, library, device
        self.pins = _abi.Pins()
        self.must_wait = False
        self.queue = _runtime.thread.queues.get(device) or _runtime.queue(device)
        stream, owner = library.stream(device)
        if stream != self.queue.stream:
            self.queue.use_stream(stream, owner)

    def _library_of(self, array: Any, name: str) -> Library:
        library = library_of(array)
        if not library:
            raise TypeError(f"{name} must be an array, not {type(array).__name__}")
        if array is not self.like and (device := library.device(array)) != self.device:
            raise ValueError(
                f"{name} is on {_where(device)}, but the call's device is {_where(self.device)}"
            )
        return library

    def memory(self, array: Any, name: str, write: bool = False) -> Memory:
        library = self.library if array is self.like else self._library_of(array, name)
        if library is self.library and library is not FOREIGN:
            return library.memory(array, name)
        self.must_wait = True  # its library cannot know of our work
        return _exchange.borrow(array, name, self.queue, self.pins, write)

    def new(self, shape: Shape, item: ItemType) -> tuple[Any, Memory]:
        """A result, to be passed through `result` once it is written."""
        array = self.library.empty(self.like, self.device, shape, item)
        if self.library is FOREIGN:
            return array, self.memory(array, "the result")
        return array, memory_of((self.library.address(array), item, shape, None))

    def settle(self) -> None:
        """After the launch: make what was written visible to the arrays' owners."""
        if self.must_wait:
            _abi.check(_abi.wait(self.queue.handle))

    def result(self, array: Any, length: int | None = None) -> Any:
        """What `new` gave, or its first `length` items."""
        if length is None:
            return array
        if isinstance(array, _exchange.DeviceArray):
            array.shape = (length,)
            return array
        return array[:length]

    def read_count(self, memory: Memory) -> int:
        count = ctypes.c_uint64()
        handle, size = self.queue.handle, memory.item.size
        _abi.check(_abi.download(handle, ctypes.byref(count), memory.address, size))
        return count.value

    def release(self) -> None:
        """The call is over, whether or not it failed."""


@dataclass
class _Copy:
    """A host array's copy on the device."""

    name: str
    host: np.ndarray[Any, Any]
    sent: np.ndarray[Any, Any]  # the same items, contiguous
    address: int
    is_written: bool = False


class HostPlace(Place):
    """Arrays on the host, which are copied to the device and back."""

    __slots__ = ("_allocated", "_copies")

    def __init__(self, like: Any, library: Library) -> None:
        super().__init__(like, library, HOST)
        self.must_wait = True
        self._allocated: list[int] = []
        self._copies: dict[tuple[Any, ...], _Copy] = {}

    def _allocate(self, size: int) -> int:
        self._allocated.append(self.queue.allocate(size))
        return self._allocated[-1]

    def memory(self, array: Any, name: str, write: bool = False) -> Memory:
        """Arrays of the same bytes share a copy, so each sees what is written to the other."""
        host, item = self._library_of(array, name).to_numpy(array, name)
        if write and (isinstance(array, list | tuple | range) or not host.flags.writeable):
            raise ValueError(f"{name} is written to, so it must be a writable array")
        layout = None if host.flags.c_contiguous else (host.shape, host.strides)
        key = (host.ctypes.data, host.nbytes, layout)
        if key not in self._copies:
            sent = np.ascontiguousarray(host)
            address = self._allocate(sent.nbytes)
            _abi.check(_abi.upload(self.queue.handle, address, sent.ctypes.data, sent.nbytes))
            self._copies[key] = _Copy(name, host, sent, address)
        copy = self._copies[key]
        if write:
            copy.name, copy.host, copy.is_written = name, host, True
        return Memory(copy.address, item, host.shape, None)

    def new(self, shape: Shape, item: ItemType) -> tuple[Any, Memory]:
        memory = Memory(self._allocate(math.prod(shape) * item.size), item, shape, None)
        return memory, memory

    def _download(self, address: int, shape: Any, dtype: Any) -> np.ndarray[Any, Any]:
        host: np.ndarray[Any, Any] = np.empty(shape, dtype)
        _abi.check(_abi.download(self.queue.handle, host.ctypes.data, address, host.nbytes))
        return host

    def settle(self) -> None:
        _abi.check(_abi.wait(self.queue.handle))
        written = [
            (copy.host, self._fetch(copy)) for copy in self._copies.values() if copy.is_written
        ]
        for host, items in written:
            host[...] = items

    def _fetch(self, copy: _Copy) -> np.ndarray[Any, Any]:
        """Tables that overlap in part may be read, but a write would reach only one copy."""
        items = self._download(copy.address, copy.host.shape, copy.host.dtype)
        for other in self._copies.values():
            overlaps = other is not copy and np.shares_memory(copy.host, other.host)
            if overlaps and items.tobytes() != copy.sent.tobytes():
                raise ValueError(
                    f"{copy.name} is written to and overlaps {other.name}; host arrays may "
                    "overlap only if they are the same items"
                )
        return items

    def result(self, array: Any, length: int | None = None) -> Any:
        if not isinstance(array, Memory):
            return super().result(array, length)
        item, shape = array.item, array.shape if length is None else length
        host = self._download(
            array.address, shape, f"i{item.size}" if item.dtype is None else item.dtype
        )
        return self.library.from_numpy(self.like, host, item)

    def release(self) -> None:
        while self._allocated:
            _abi.free(self.queue.handle, self._allocated.pop())


def place_of(like: Any, library: Library | None) -> Place:
    library = library or NUMPY
    device = library.device(like)
    return HostPlace(like, library) if device == HOST else Place(like, library, device)
