"""The C extension. Addresses and contexts are ints."""

from collections.abc import Mapping
from typing import Any, final

VERSION: str

def __getattr__(name: str) -> int:
    """The headers' constants without JP_, such as VIEW_ARRAY, and the FORM_s of a signature."""

def check(status: int, /) -> None:
    """Raises this thread's latest failure, unless the status is OK."""

def command(*words: bytes) -> int:
    """Runs the jitprim command, whose name is the first word, and gives its exit status."""

def last_error() -> bytes: ...
def builtin_type(name: str, /) -> object: ...
def builtin_operator(name: str, /) -> object: ...

@final
class Packed:
    """A struct, and all that it points to."""

    is_relocatable: bool
    """Whether each Pointer in it has a slot."""

def pack(name: str, fields: dict[str, Any] | tuple[Any, ...], /) -> Packed:
    """The struct jp_NAME, or the args of the primitive of that name, with its size and kind set.

    A struct is a dict of its fields, or a tuple of the first ones. None and False leave a field
    zero. A pointer takes what it points to: a struct, a list, a string, or for `void` a Pointer or
    bytes. Any pointer takes a Packed or a capsule.
    """

def refuse(comm: Packed, status: int, message: bytes, /) -> int:
    """As jp_comm_refuse."""

def create_context(options: Packed, log: Any, /) -> int:
    """`log` is None, or a function of a level and bytes that outlives the context."""

def destroy_context(context: int, /) -> None: ...
def context_info(context: int, /) -> dict[str, Any]: ...
def prepare(context: int, args: Packed, /) -> int:
    """Gives the bytes of scratch."""

@final
class Queue:
    context: int
    stream: int

    def __new__(cls, context: int, /) -> Queue: ...
    def launch(self, args: Packed, asks_for_scratch: bool, /) -> int:
        """Gives a status. A call that asks for scratch fails if it needs any, saying how much."""

    def launch_with_scratch(self, args: Packed, address: int, size: int, /) -> int: ...
    def use_stream(self, stream: int, owner: object, /) -> None: ...
    def allocate(self, size: int, /) -> int: ...
    def free(self, address: int, /) -> None: ...
    def upload(self, device: int, host: int, size: int, /) -> None: ...
    def download(self, host: int, device: int, size: int, /) -> None: ...
    def wait(self) -> None: ...
    def check_data(self) -> None: ...
    def close(self) -> None: ...

def wait_for(device: int, stream: int = ..., /) -> None:
    """For one stream of a GPU, or for all."""

def locate(address: int, /) -> tuple[int | None, bool]:
    """The GPU that has the address, if any, and whether it is managed memory."""

def read_capsule(
    capsule: object, name: str, /
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, int]:
    """A DLPack tensor's address, (code, bits, lanes), shape, strides in items, and flags."""

def make_capsule(
    owner: object,
    address: int,
    device: int,
    code_and_bits: tuple[int, int],
    shape: tuple[int, ...],
    is_versioned: bool,
    /,
) -> object: ...
def xla_handler(on_gpu: bool, /) -> object: ...
def add_xla_program(
    number: int,
    contexts: tuple[int, ...],
    slots: tuple[int, ...],
    sizes: tuple[int, ...],
    launches: tuple[Packed, ...],
    /,
) -> None:
    """`slots` and `sizes` are those of XLA's operands and then its results."""

def set_rules(rules: Mapping[type, Any], /) -> None: ...
def signature(
    options: frozenset[str] | None,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
    readers: tuple[Any, ...],
    /,
) -> tuple[bytes, list[Any], list[Any]] | None:
    """Its bytes, its leaves, and the objects that must live for the bytes to keep their meaning."""

def replay(
    programs: dict[bytes, Any],
    queues: dict[int, Queue],
    options: frozenset[str] | None,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
    /,
) -> Any:
    """The call's result, or NotImplemented if there is no program or no queue for it."""
