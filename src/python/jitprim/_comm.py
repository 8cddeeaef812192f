"""`comm=`: one call over the ranks of a torch.distributed group or an mpi4py communicator."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_int32, c_int64, c_uint32, c_void_p
from typing import Any, TypeAlias

from . import _core
from ._memory import Pointer, array_view, value_view
from ._places._place import Place
from ._runtime import thread
from ._transports import Buffer, Transport, transport_of
from ._types import I64

Comm: TypeAlias = Any

_Offsets = POINTER(c_int64)
_AllReduce = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64, c_uint32)
_AllToAll = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, _Offsets, c_void_p, _Offsets, c_uint32)

_SUM = _core.builtin_operator("sum")
_STATUSES = {TypeError: _core.ERROR_TYPE, MemoryError: _core.ERROR_OUT_OF_MEMORY}


# By jp_comm's `user`. A callback that held its team would be a cycle, and keep the group alive.
_teams: "weakref.WeakValueDictionary[int, Team]" = weakref.WeakValueDictionary()


def _all_reduce(user: int, numbers: int, count: int, on_device: int) -> int:
    team = _teams[user]
    return team.guarded(team.transport.all_reduce, Buffer(numbers, 8 * count, bool(on_device)))


def _all_to_all(
    user: int, send: int | None, sent: Any, receive: int | None, received: Any, on_device: int
) -> int:
    team = _teams[user]
    sent, received = (offsets[: team.transport.ranks + 1] for offsets in (sent, received))
    source = Buffer(send or 0, sent[-1], bool(on_device))
    result = Buffer(receive or 0, received[-1], bool(on_device))
    return team.guarded(team.transport.all_to_all, source, sent, result, received)


_CALLBACKS = _AllReduce(_all_reduce), _AllToAll(_all_to_all)


class Team:
    """This rank's side of one call. Give it to Call.run as the field `comm`."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._raised: list[BaseException] = []  # by the transport, under the C library
        self.calls_left = 1  # of the C library, in which the other ranks will wait for this one
        _teams[id(self)] = self

    def guarded(self, collective: Callable[..., None], *arguments: Any) -> int:
        try:
            collective(*arguments)
        except BaseException as error:
            self._raised[:] = [error]
        return len(self._raised)

    def _packed(self, has_gpu: bool = False) -> _core.Packed:
        transport = self.transport
        all_reduce, all_to_all = (ctypes.cast(each, c_void_p).value for each in _CALLBACKS)
        fields = {
            "takes_device_memory": has_gpu and transport.takes_device_memory,
            "rank": transport.rank,
            "ranks": transport.ranks,
            "user": Pointer(id(self)),
            "all_reduce": Pointer(all_reduce),
            "all_to_all": Pointer(all_to_all),
        }
        return _core.pack("comm", fields)

    def _all_lack_memory(self, status: int) -> bool:
        """Every rank asks this after a failure, so that all try again or none does."""
        self.calls_left = 0
        if self._raised:
            raise self._raised.pop()  # whose traceback holds this team
        others = c_int64(status != _core.ERROR_OUT_OF_MEMORY)
        self.transport.all_reduce(Buffer(ctypes.addressof(others), 8, False))
        return not others.value

    def run(self, place: Place, name: str, fields: dict[str, Any]) -> None:
        if fields.get("segments"):
            raise ValueError("comm takes no `segments`, and for several dimensions needs axis=None")
        context = thread.compiler or place.queue.context
        has_gpu = _core.context_info(context)["backend"] == "cuda"
        args = _core.pack(name, fields | {"comm": self._packed(has_gpu)})
        if thread.prepared is not None:
            thread.prepared.append(_core.prepare(context, args))
            return
        calls_left = self.calls_left - 1
        for may_repeat in (True, False):
            if thread.scratch is None:
                status = place.queue.launch(args, False)
            else:
                status = place.launch_with_given_scratch(args)
            if not status:
                break
            if not (self._all_lack_memory(status) and may_repeat):
                _core.check(status)
            place.library.empty_cache()  # which may hold all free memory
        self.calls_left = calls_left

    def total(self, place: Place, count: int) -> int:
        """The sum of all ranks' counts, or in a Plan the most that it stands for."""
        own, out = value_view(I64, bytes(c_int64(count))), place.temporary(I64.size)
        self.calls_left += 1
        fields = {"in_": own, "out": array_view(I64, out), "n": 1, "op": _SUM}
        self.run(place, "reduce", fields)
        if thread.prepared is not None:
            return count * self.transport.ranks
        return int(place.read(out, I64, 1, "leave out `comm`")[0])

    def refuse(self, error: Exception) -> None:
        """Answers the call that the other ranks are making."""
        status = _STATUSES.get(type(error), _core.ERROR_INVALID)
        message = str(error).replace("\0", "").encode(errors="replace")
        _core.refuse(self._packed(), status, message)
        self._all_lack_memory(_core.ERROR_INVALID)


def call_across_ranks(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Gives the function a Team as its `comm`, and tells the other ranks of a failure in Python."""
    team = Team(transport_of(keywords["comm"]))
    try:
        return function(*args, **keywords | {"comm": team})
    except Exception as error:
        if team.calls_left and thread.prepared is None:
            team.refuse(error)
        raise
