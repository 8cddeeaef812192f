"""One context for each GPU, and on it one queue for each thread."""

import contextlib
import dataclasses
import operator
import os
import threading
import traceback
import warnings
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _core
from ._errors import Error
from ._options import Options, Path

HOST = -1  # the "device" of host arrays: they run on the default GPU, or else on the cpu back end

_options = Options()
_contexts: dict[int, int] = {}
# Those of earlier options stay open, since queued work and captured graphs may use their kernels.
_opened: dict[tuple[Options, int], int] = {}
_lock = threading.RLock()


def _create(options: Options, backend: int, device: int) -> int:
    """The options must outlive the context, which calls their log."""
    packed = options.pack(backend, None if device == HOST else device)
    return _core.create_context(packed, options if options.log else None)


def _warn_of_cpu(reason: Error) -> None:
    ours = sum(os.path.dirname(__file__) in frame.filename for frame in traceback.extract_stack())
    warnings.warn(
        f"jitprim found no usable GPU, so it runs on the slow cpu back end ({reason})",
        RuntimeWarning,
        stacklevel=ours + 1,
    )


def _open(device: int) -> int:
    try:
        handle = _create(_options, 0, device)
    except Error as error:
        is_chosen = _options.backend or os.environ.get("JITPRIM_BACKEND", "").strip()
        lacks_gpu = error.status in ("JP_ERROR_NO_DRIVER", "JP_ERROR_NO_DEVICE")
        if device != HOST or is_chosen or not lacks_gpu:
            raise
        _warn_of_cpu(error)
        return _create(_options, _core.BACKEND_CPU, device)
    if device != HOST and _core.context_info(handle)["backend"] == "cpu":
        _core.destroy_context(handle)
        setting = "the option backend" if _options.backend else "JITPRIM_BACKEND"
        raise ValueError(f"an array is on GPU {device}, but {setting} is cpu")
    return handle


def context(device: int) -> int:
    with _lock:
        if device not in _contexts:
            _contexts[device] = _opened.get((_options, device)) or _open(device)
            _opened[_options, device] = _contexts[device]
        return _contexts[device]


@contextlib.contextmanager
def compiler(cache_dir: Path, target: str) -> Iterator[int]:
    """A context with no device, which compiles for `target` into that folder."""
    folder = {"cache_dir": cache_dir, "read_only_cache_dirs": (), "cache_max_bytes": 2**62}
    changes: dict[str, Any] = {"target": target, "disk_cache": True, **folder}
    options = dataclasses.replace(_options, **changes)
    handle = _create(options, _core.BACKEND_COMPILE_ONLY, HOST)
    try:
        yield handle
    finally:
        _core.destroy_context(handle)


class _Queues(dict[int, _core.Queue]):
    """One thread's, by device."""


_all_queues: weakref.WeakValueDictionary[int, _Queues] = weakref.WeakValueDictionary()


class _Thread(threading.local):
    def __init__(self) -> None:
        with _lock:
            self.queues = _all_queues[threading.get_ident()] = _Queues()
        self.compiler = 0  # in ship(): the context to prepare on
        self.prepared: list[int] | None = None  # in prepare(): the scratch bytes of each call
        self.scratch: Any = None  # the array that a Plan was called with
        self.place: Any = None  # while a call is traced: the one for every call
        self.may_tape = False  # the call has no gradient, and runs though a tensor needs one
        self.recording: Any = None  # of the call in hand
        self.warm_queues: dict[int, _core.Queue] = self.queues  # those on which calls are replayed

    @contextlib.contextmanager
    def diverted(self, **state: Any) -> Iterator[None]:
        """Sets some of the above for a while, in which every call runs in Python."""
        state["warm_queues"] = {}
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)


thread = _Thread()


def queue(device: int) -> _core.Queue:
    queues = thread.queues
    with _lock:
        if device not in queues:
            queues[device] = _core.Queue(context(device))
        return queues[device]


def synchronize() -> None:
    """Wait for all work on the GPUs in use. Raise if this thread's calls met bad data."""
    for device in list(_contexts):
        if device != HOST:  # calls on host arrays have waited
            _core.wait_for(device)
        queue(device).check_data()


def configure(**options: Any) -> None:
    """Set options for all later calls, of every thread. Those left out stay as they are.

    backend                "cuda" or "cpu"
    target, nvrtc          such as "sm_90"; the one libnvrtc file to use
    cache_dir, cache_max_bytes, disk_cache
    read_only_cache_dirs   folders that are searched too, such as one that ship() filled
    fused_multiply_add, fast_math, line_info
    headers                a dict from the name that code includes to its text
    include_dirs           folders in which to look for what code includes
    log                    a function of "warning" or "info", and a message

    Where an option is None, the environment decides. It waits for the GPUs in use.
    """
    global _options
    known = [field.name for field in dataclasses.fields(Options)]
    if unknown := options.keys() - known:
        raise TypeError(f"there is no option {min(unknown)!r}, only {', '.join(known)}")
    synchronize()
    with _lock:
        before, in_use = _options, dict(_contexts)
        _options = dataclasses.replace(before, **options)
        _contexts.clear()
        try:
            for device in in_use:
                if device == HOST or _options.backend != "cpu":
                    context(device)
        except BaseException:
            _options = before
            _contexts.update(in_use)
            raise
        for queues in list(_all_queues.values()):
            queues.clear()


def free_scratch() -> None:
    """Give back the device memory that this thread's calls keep for the next."""
    while thread.queues:
        thread.queues.popitem()[1].close()


def _forget_after_fork() -> None:
    """Contexts do not survive a fork. The child opens its own, which CUDA may refuse."""
    global _lock
    _lock = threading.RLock()
    _contexts.clear()
    _opened.clear()
    thread.queues.clear()


os.register_at_fork(after_in_child=_forget_after_fork)


@dataclass(frozen=True, kw_only=True)
class Info:
    """As jp_context_info in C. Later releases may add fields."""

    backend: str
    device_name: str
    target: str
    cache_dir: str
    memory_hits: int
    disk_hits: int
    compiles: int
    compile_seconds: float


def info(device: int | None = None) -> Info:
    """Where calls on that GPU's arrays run, or calls on host arrays, and how the cache has done."""
    if device is not None and not 0 <= operator.index(device) < 2**31:
        raise ValueError(f"device is {device}, which is no GPU's number")
    return Info(**_core.context_info(context(HOST if device is None else device)))
