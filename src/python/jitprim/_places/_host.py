"""Calls on host arrays, which are copied to the device and back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import OVERLAPS_ITSELF, ReadOnlyError
from .._memory import Memory, Pointer, Shape
from .._runtime import HOST
from .._types import ItemType
from ._arrays import Library
from ._autograd import check_list
from ._place import Place

Host = np.ndarray[Any, Any]


@dataclass
class _Copy:
    """A host array's copy on the device."""

    name: str
    host: Host
    sent: Host  # the same items, contiguous
    pointer: Pointer
    is_written: bool = False
    obstacle: str = ""  # to writing it back


class HostPlace(Place):
    __slots__ = ("_copies",)

    def __init__(self, like: Any, library: Library) -> None:
        super().__init__(like, library, HOST)
        self.must_wait = True
        self.forgo_replay()
        self._copies: dict[tuple[Any, ...], _Copy] = {}

    def _open(self, array: Any, name: str, write: bool) -> tuple[Host, ItemType, Library]:
        library = self._library_of(array, name)
        if library.has_autograd:
            self._note(array, name, write)
        elif isinstance(array, list | tuple):
            check_list(array, name)
        return *library.to_numpy(array, name), library

    def _upload(self, host: Host, name: str) -> _Copy:
        sent = np.ascontiguousarray(host)
        pointer = self.temporary(sent.nbytes)
        self.queue.upload(pointer.address, sent.ctypes.data, sent.nbytes)
        self.pins.append(sent)
        return _Copy(name, host, sent, pointer)

    def _shared_copy(self, host: Host, name: str) -> _Copy:
        """Arrays of the same bytes share a copy, so each sees what is written to the other."""
        layout = None if host.flags.c_contiguous else (host.shape, host.strides)
        key = (host.ctypes.data, host.nbytes, layout)
        if key not in self._copies:
            self._copies[key] = self._upload(host, name)
        return self._copies[key]

    def memory(self, array: Any, name: str, write: bool = False) -> Memory:
        host, item, library = self._open(array, name, write)
        if write and (obstacle := _obstacle_to_writing(array, host, item, library)):
            raise ReadOnlyError(name, obstacle)
        copy = self._shared_copy(host, name)
        if write:
            copy.name, copy.host, copy.is_written, copy.obstacle = name, host, True, ""
        return Memory(copy.pointer, item, host.shape, None)

    def open_table(self, array: Any, name: str, may_write: bool) -> Memory:
        host, item, library = self._open(array, name, may_write)
        copy, obstacle = (
            self._shared_copy(host, name),
            _obstacle_to_writing(array, host, item, library),
        )
        if not copy.is_written or (copy.obstacle and not obstacle):
            copy.name, copy.host, copy.is_written, copy.obstacle = name, host, True, obstacle
        return Memory(copy.pointer, item, host.shape, None)

    def span(self, array: Any, name: str) -> range:
        if isinstance(array, list | tuple | range):
            return range(0)
        host, item, _ = self._open(array, name, write=False)
        self.pins.append(host)  # if it is a copy, no other may take its addresses
        return Memory(Pointer(host.ctypes.data), item, host.shape, host.strides).span()

    def snapshot(self, array: Any, name: str) -> Memory:
        host, item, _ = self._open(array, name, write=False)
        return Memory(self._upload(host, name).pointer, item, host.shape, None)

    def new(self, shape: Shape, item: ItemType) -> tuple[Any, Memory]:
        self.library.check_dtype(item)
        memory = Memory(self.temporary(math.prod(shape) * item.size), item, shape, None)
        return memory, memory

    def settle(self) -> None:
        """Nothing is written back unless all can be."""
        self.queue.wait()
        fetched = [(copy, self._fetch(copy)) for copy in self._copies.values() if copy.is_written]
        for copy, items in fetched:
            if not copy.obstacle:
                copy.host[...] = items
        if self.tape:
            self.tape.commit()

    def _fetch(self, copy: _Copy) -> Host:
        """Tables that overlap in part may be read, but a write would reach only one copy."""
        items = self._download(copy.pointer, copy.host.shape, copy.host.dtype)
        others = (each for each in self._copies.values() if each is not copy)
        other = next((each for each in others if np.shares_memory(copy.host, each.host)), None)
        if (copy.obstacle or other) and items.tobytes() != copy.sent.tobytes():
            if copy.obstacle or not other:
                raise ReadOnlyError(copy.name, copy.obstacle)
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
            array.pointer, shape, f"i{item.size}" if item.dtype is None else item.dtype
        )
        return super().result(self.library.from_numpy(self.like, host, item))


def _obstacle_to_writing(array: Any, host: Host, item: ItemType, library: Library) -> str:
    """Why a write to `host` would not reach the array; empty if it would."""
    if isinstance(array, list | tuple | range):
        return f"is a {type(array).__name__}, not a writable array"
    if library.is_immutable:
        return "is immutable"
    if not host.flags.writeable:
        return "is not writable"
    if not host.size:
        return ""
    if Memory(Pointer(0), item, host.shape, host.strides).overlaps_itself():
        return OVERLAPS_ITSELF
    if host is not array and not np.may_share_memory(host, library.to_numpy(array, "")[0]):
        return "gives only copies of its items"
    return ""
