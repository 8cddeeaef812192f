"""The collectives of a jp_comm, on torch.distributed and on mpi4py. Neither is imported here."""

import ctypes
import functools
import itertools
import sys
from typing import Any, NamedTuple, Protocol

from . import _core

PIECE_BYTES = 2**30  # MPI counts in int


class Buffer(NamedTuple):
    address: int
    size: int
    on_device: bool

    def part(self, begin: int, end: int) -> "Buffer":
        return Buffer(self.address + begin, end - begin, self.on_device)

    def as_bytes(self) -> Any:
        """An object with the buffer protocol. Nothing is read, so the memory may be a GPU's."""
        return (ctypes.c_ubyte * self.size).from_address(self.address)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "shape": (self.size,),
            "typestr": "|u1",
            "data": (self.address, False),
            "version": 2,
        }


class Transport(Protocol):
    """As jp_comm in C."""

    rank: int
    ranks: int
    takes_device_memory: int

    def all_reduce(self, numbers: Buffer) -> None: ...

    def all_to_all(
        self, send: Buffer, sent: list[int], receive: Buffer, received: list[int]
    ) -> None: ...


def _sizes(offsets: list[int]) -> list[int]:
    return [end - begin for begin, end in itertools.pairwise(offsets)]


class Torch:
    """Gloo gets host memory. NCCL gets device memory, and what is on the host is copied there."""

    def __init__(self, group: Any) -> None:
        self._torch, self._dist = sys.modules["torch"], sys.modules["torch.distributed"]
        self._group, self.rank, self.ranks = group, group.rank(), group.size()
        backends = dict(pair.split(":") for pair in self._dist.get_backend_config(group).split(","))
        self.takes_device_memory = _core.COMM_POOL_MEMORY if backends.get("cuda") == "nccl" else 0
        self._takes_host_memory = "cpu" in backends

    def _tensor(self, buffer: Buffer) -> Any:
        torch, device = self._torch, "cuda" if buffer.on_device else "cpu"
        if not buffer.size:
            return torch.empty(0, dtype=torch.uint8, device=device)
        if buffer.on_device:
            return torch.as_tensor(buffer, device=device)
        return torch.frombuffer(buffer.as_bytes(), dtype=torch.uint8)

    def _reachable(self, tensor: Any) -> Any:
        return tensor if self._takes_host_memory else tensor.cuda()

    def _complete(self, result: Any, reached: Any) -> None:
        if reached is not result:
            result.copy_(reached)
        if result.is_cuda:
            self._torch.cuda.current_stream().synchronize()

    def all_reduce(self, numbers: Buffer) -> None:
        result = self._tensor(numbers).view(self._torch.int64)
        reached = self._reachable(result)
        self._dist.all_reduce(reached, group=self._group)
        self._complete(result, reached)

    def all_to_all(
        self, send: Buffer, sent: list[int], receive: Buffer, received: list[int]
    ) -> None:
        source, result = self._reachable(self._tensor(send)), self._tensor(receive)
        reached = self._reachable(result)
        self._dist.all_to_all_single(reached, source, _sizes(received), _sizes(sent), self._group)
        self._complete(result, reached)


@functools.cache
def _key_of_duplicates(mpi: Any) -> int:
    """A communicator keeps its duplicate as an attribute, which MPI frees with it."""
    return int(mpi.Comm.Create_keyval(delete_fn=lambda _, __, duplicate: duplicate.Free()))


@functools.cache
def _is_cuda_aware(mpi: Any) -> bool:
    """Open MPI before 5 says that it is even where that is switched off."""
    library = ctypes.CDLL(mpi.__file__)  # which leads to the symbols of its MPI
    if not hasattr(library, "MPIX_Query_cuda_support") or library.MPIX_Query_cuda_support() != 1:
        return False
    vendor, version = mpi.get_vendor()
    is_old = vendor == "Open MPI" and version < (5,)
    return not is_old or ctypes.c_bool.in_dll(library, "opal_cuda_support").value


def _pieces(buffer: Buffer) -> list[Any]:
    starts = range(0, buffer.size, PIECE_BYTES)
    return [buffer.part(at, min(at + PIECE_BYTES, buffer.size)).as_bytes() for at in starts]


class Mpi:
    """It works on a duplicate, so that its messages never meet the program's."""

    def __init__(self, comm: Any) -> None:
        self._mpi = mpi = sys.modules["mpi4py.MPI"]
        if comm.Get_attr(key := _key_of_duplicates(mpi)) is None:
            comm.Set_attr(key, comm.Dup())
        self._comm, self.rank, self.ranks = comm.Get_attr(key), comm.Get_rank(), comm.Get_size()
        self.takes_device_memory = _core.COMM_IPC_MEMORY if _is_cuda_aware(mpi) else 0

    def all_reduce(self, numbers: Buffer) -> None:
        for piece in _pieces(numbers):
            self._comm.Allreduce(self._mpi.IN_PLACE, [piece, self._mpi.UINT64_T])

    def all_to_all(
        self, send: Buffer, sent: list[int], receive: Buffer, received: list[int]
    ) -> None:
        requests = []
        for peer in (*range(self.rank, self.ranks), *range(self.rank)):
            for piece in _pieces(receive.part(received[peer], received[peer + 1])):
                requests.append(self._comm.Irecv([piece, self._mpi.BYTE], peer))
            for piece in _pieces(send.part(sent[peer], sent[peer + 1])):
                requests.append(self._comm.Isend([piece, self._mpi.BYTE], peer))
        self._mpi.Request.Waitall(requests)


def transport_of(comm: Any) -> Transport:
    dist, mpi = sys.modules.get("torch.distributed"), sys.modules.get("mpi4py.MPI")
    if dist and dist.is_available() and isinstance(comm, dist.ProcessGroup):
        return Torch(comm)
    if mpi and isinstance(comm, mpi.Intracomm):
        return Mpi(comm)
    raise TypeError(
        "comm must be a torch.distributed group that this rank is in, or an mpi4py Intracomm, "
        f"not {type(comm).__name__}"
    )
