"""Where a call runs: it gives the C library each array's device memory, and brings results back."""

import contextlib
import math
import re
from typing import Any

import numpy as np

from .. import _core, _runtime, _types
from .._errors import Error, ReadOnlyError
from .._memory import Memory, Pointer, Shape, array_view, view_of
from .._recording import Recording
from .._runtime import HOST
from .._types import U8, ItemType
from . import _exchange
from ._arrays import Library, arrays_within, library_of
from ._autograd import Tape, has_tangent

# Calls of more items take their scratch from the arrays' library, which may hold all free memory.
# Smaller ones reuse the queue's, as asking would take longer than they run.
MOST_ITEMS_WITH_OWN_SCRATCH = 2**20
_COUNTS = ("n", "n_left", "n_right", "bins")  # the args that scratch grows with
SCRATCH_ALIGNMENT = 256


def _where(device: int) -> str:
    return "the host" if device == HOST else f"GPU {device}"


class Place:
    """Arrays on a GPU, used where they are. `like` is the one that results resemble."""

    __slots__ = (
        "_allocated",
        "_guarded",
        "_stream_may_end",
        "device",
        "library",
        "like",
        "must_wait",
        "pins",
        "queue",
        "recording",
        "tape",
    )

    def __init__(self, like: Any, library: Library, device: int) -> None:
        self.like, self.library, self.device = like, library, device
        self.pins: list[Any] = []  # what must live as long as the call
        self.must_wait = self._stream_may_end = False
        self.tape: Tape | None = None
        self._allocated: tuple[int, ...] = ()
        self._guarded: tuple[tuple[str, Memory, Memory], ...] = ()
        self.queue = queue = _runtime.thread.queues.get(device) or _runtime.queue(device)
        queue.check_data()
        self.recording: Recording | None = _runtime.thread.recording
        if self.recording:
            self.recording.run_at(library, device)
        stream, owner = (0, None) if device == HOST else library.stream(device)
        if stream != queue.stream:
            queue.use_stream(stream, owner)
            self._stream_may_end = bool(stream) and library.is_external(device, stream, owner)

    def forgo_replay(self) -> None:
        """For a step that a later call of the same signature might have to take differently."""
        if self.recording:
            self.recording.abandon()

    def _library_of(self, array: Any, name: str) -> Library:
        library = library_of(array)
        if not library:
            raise TypeError(f"{name} must be an array, not {type(array).__name__}")
        device = library.device(array)
        if library is not self.library or device != self.device:
            self.forgo_replay()
        if device != self.device and (HOST in (device, self.device) or not library.roams(array)):
            raise ValueError(
                f"{name} is on {_where(device)}, but the call's device is {_where(self.device)}"
            )
        return library

    def _note(self, tensor: Any, name: str, write: bool) -> None:
        if _runtime.thread.prepared is None:
            self.tape = self.tape or Tape()
            self.tape.note(tensor, name, write)

    def note_host_read(self, value: Any, name: str) -> None:
        """For the arrays within a value that the host reads. Neither a replay nor autograd would
        otherwise know that the results depend on them.
        """
        for array, library in arrays_within(value):
            self.forgo_replay()
            if library.has_autograd:
                self._note(array, name, write=False)

    def memory(self, array: Any, name: str, write: bool = False) -> Memory:
        library = self.library if array is self.like else self._library_of(array, name)
        if library.is_foreign:
            self.must_wait = True  # its library cannot know of our work
            if write and library.is_immutable:
                raise ReadOnlyError(name, "is immutable")
            return _exchange.borrow(array, name, self.device, self.queue.stream, self.pins, write)
        if library.has_autograd and (write or array.requires_grad or has_tangent(array)):
            self._note(array, name, write)
        memory = library.memory(array, name, self.pins, write)
        if library is not self.library:
            stream = library.stream(self.device)[0]
            if stream != self.queue.stream:
                _core.wait_for(self.device, stream)
                self.must_wait = True
        return self.recording.locate(array, memory, write) if self.recording else memory

    def open_table(self, array: Any, name: str, may_write: bool) -> Memory:
        """Memory that code is free to write. If it is read-only, a write is an error."""
        try:
            return self.memory(array, name, may_write)
        except ReadOnlyError:
            original = self.memory(array, name)
            if original.strides is not None:
                return original
            copy = self.snapshot(array, name)
            self._guarded += ((name, original, copy),)
            return copy

    def span(self, array: Any, name: str) -> range:
        """The addresses from an array's first byte to its last."""
        return self.memory(array, name).span()

    def overlaps(self, array: Any, name: str, out: Any) -> bool:
        first, second = self.span(array, name), self.span(out, "out")
        if max(first.start, second.start) < min(first.stop, second.stop):
            self.forgo_replay()
            return True
        if self.recording and self.recording.is_faithful:
            self.recording.assume_apart(self.memory(array, name), self.memory(out, "out"))
        return False

    def snapshot(self, array: Any, name: str) -> Memory:
        """A contiguous copy, which the call's writes cannot change."""
        memory = self.memory(array, name)
        copy = memory._replace(pointer=self.temporary(memory.bytes()), strides=None)
        if memory.strides is None:
            memory = Memory(memory.pointer, U8, (memory.bytes(),), None)
        out = array_view(memory.item, copy.pointer)
        n = math.prod(memory.shape)
        self.run("transform", {"in_": view_of(memory, name), "out": out, "n": n})
        return copy

    def temporary(self, size: int) -> Pointer:
        """Device memory for this call alone."""
        if self.device == HOST or not self.library.allocates:
            self._allocated += (self.queue.allocate(size),)
            return Pointer(self._allocated[-1])
        array, memory = self.new((-(-size // 4),), _types.BUILTINS["int32"])
        self.pins.append(array)
        return memory.pointer

    def new(self, shape: Shape, item: ItemType) -> tuple[Any, Memory]:
        """A result, to be passed through `result` once it is written."""
        array = self.library.empty(self.like, self.device, shape, item)
        if self.library.is_foreign:
            return array, self.memory(array, "the result")
        slot = self.recording.made(array, self.library.maker(array)) if self.recording else None
        return array, Memory(Pointer(self.library.address(array), slot), item, shape, None)

    def run(self, name: str, fields: dict[str, Any]) -> None:
        """Launches a primitive, or in a Plan compiles it."""
        if team := fields.get("comm"):
            team.run(self, name, fields)
            return
        args, queue, thread = _core.pack(name, fields), self.queue, _runtime.thread
        if thread.prepared is not None:
            thread.prepared.append(_core.prepare(thread.compiler or queue.context, args))
        elif thread.scratch is not None:
            _core.check(self.launch_with_given_scratch(args))
        else:
            is_large = any(fields.get(count, 0) > MOST_ITEMS_WITH_OWN_SCRATCH for count in _COUNTS)
            if self.recording:
                self.recording.launched(args, is_large)
            if status := queue.launch(args, is_large):
                self.run_again(args, is_large, status)

    def launch_with_given_scratch(self, args: _core.Packed) -> int:
        scratch = self.memory(_runtime.thread.scratch, "scratch", write=self.device != HOST)
        if scratch.strides is not None:
            raise ValueError("scratch is not contiguous")
        return self.queue.launch_with_scratch(args, scratch.pointer.address, scratch.bytes())

    def run_again(self, args: _core.Packed, is_large: bool, status: int) -> None:
        """With the memory whose lack made it fail. A call that fails has launched nothing."""
        scratch: tuple[int, int] | None = None
        has_emptied = False
        recording, self.recording = self.recording, None  # a replay recovers by itself
        while status:
            needed = re.search(rb"needs (\d+) bytes", _core.last_error())
            if status == _core.ERROR_SCRATCH and needed:
                start = self.temporary(int(needed[1]) + SCRATCH_ALIGNMENT).address
                scratch = start + -start % SCRATCH_ALIGNMENT, int(needed[1])
            elif status == _core.ERROR_OUT_OF_MEMORY and not has_emptied:
                self.library.empty_cache()
                has_emptied = True
            else:
                _core.check(status)
            if scratch:
                status = self.queue.launch_with_scratch(args, *scratch)
            else:
                status = self.queue.launch(args, is_large)
        self.recording = recording

    def settle(self) -> None:
        """After the launch: make what was written visible to the arrays' owners."""
        if self.tape:
            self.tape.commit()
        if self.must_wait:
            self.forgo_replay()
            self.queue.wait()
        for name, *both in self._guarded:
            before, after = (self._download(each.pointer, each.bytes(), "u1") for each in both)
            if not np.array_equal(before, after):
                raise ReadOnlyError(name, "is immutable or read-only")

    def result(self, array: Any, length: int | None = None) -> Any:
        """What `new` gave, or its first `length` items."""
        if self.tape:
            self.tape.attach(array)
        if length is None:
            return array
        if isinstance(array, _exchange.DeviceArray):
            array.shape = (length,)
            return array
        return array[:length]

    def _download(self, pointer: Pointer, shape: Any, dtype: Any) -> np.ndarray[Any, Any]:
        host: np.ndarray[Any, Any] = np.empty(shape, dtype)
        self.forgo_replay()
        self.queue.download(host.ctypes.data, pointer.address, host.nbytes)
        return host

    def read(self, pointer: Pointer, item: ItemType, n: int, instead: str) -> np.ndarray[Any, Any]:
        """Waits for a few numbers. `instead` says how a captured call can do without."""
        try:
            found = self._download(pointer, n, "u2" if item.dtype is None else item.dtype)
        except Error as error:
            if error.status == "JP_ERROR_UNSUPPORTED":
                error.args = (f"this call waits, which it cannot during a capture; {instead}",)
            raise
        return (found.astype("u4") << 16).view("f4") if item.dtype is None else found

    def release(self) -> None:
        """The call is over, whether or not it failed."""
        for address in self._allocated:
            with contextlib.suppress(Error):  # it must not hide the call's own failure
                self.queue.free(address)
        if self._stream_may_end:
            self.queue.use_stream(0, None)
