"""Notes what a call does, so that the extension can do the same for a later one with no Python.

The later call has the same signature (extension/signature.h), and so differs only in its leaves. A
slot is a place in the list of the leaves, then the values that code captures, then the new arrays.
A call that does anything else, such as wait for the device, leaves no program.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _core
from ._memory import Memory, Pointer
from ._places._arrays import Library

Leaves = list[Any]
Span = tuple[int | None, int, int]  # a slot, and the offsets at which its array starts and stops
Packer = Callable[[Any], bytes]


class Reader(NamedTuple):
    """`read` takes a leaf and the call's keywords. It gives values, or None if they do not suit."""

    leaf: int
    read: Callable[[Any, dict[str, Any]], list[Any] | None]
    packers: tuple[Packer | None, ...]  # one for each value; None for an array


class Program(NamedTuple):
    """extension/replay.c reads these by position."""

    signature: bytes  # with what the readers found
    readers: tuple[Reader, ...]
    apart: tuple[tuple[Span, Span], ...]  # pairs that must not overlap
    device: int
    stream: Callable[[], int]  # gives the current one
    makers: tuple[Callable[[], Any], ...]  # of the new arrays
    launches: tuple[tuple[_core.Packed, bool], ...]  # each with whether it asks for scratch
    recover: Callable[[Leaves, _core.Packed, bool, int], None]  # from a launch that failed
    finish: Callable[[Leaves], Any]  # gives the result
    kept: list[Any]


def _span_of(memory: Memory) -> Span:
    (start, slot, _), addresses = memory.pointer, memory.span()
    return slot, addresses.start - start, addresses.stop - start


class Recording:
    """`unread` has the ids of the arrays and functions among the leaves, and the keywords whose
    numbers are leaves. A call that does not read them all in the ways that are noted here may have
    depended on more than its signature.
    """

    def __init__(self, keywords: dict[str, Any], leaves: Leaves, unread: set[int | str]) -> None:
        self.is_faithful = True
        self.readers: list[Reader] = []
        self._keywords, self._unread = keywords, unread
        self._objects = list(leaves)  # alive, so that their ids stay theirs
        self._slots = {id(leaves[k]): k for k in reversed(range(len(leaves)))}
        self._slot_count = len(leaves)
        self._first_values: dict[tuple[int, Any], int] = {}
        self._apart: list[tuple[Span, Span]] = []
        self._makers: list[Callable[[], Any]] = []
        self._launches: list[tuple[_core.Packed, bool]] = []
        self._written: list[int] = []
        self._home: tuple[Library, int] | None = None

    def abandon(self) -> None:
        self.is_faithful = False

    def run_at(self, library: Library, device: int) -> None:
        if self._home not in (None, (library, device)):
            self.abandon()
        self._home = library, device

    def locate(self, array: Any, memory: Memory, is_written: bool = False) -> Memory:
        """The array's memory, with its slot."""
        slot = self._slots.get(id(array))
        self._unread.discard(id(array))
        if slot is None:
            self.abandon()
        elif is_written:
            self._written.append(slot)
        return Memory(Pointer(memory.pointer.start, slot), *memory[1:])

    def assume_apart(self, first: Memory, second: Memory) -> None:
        """An array that the call has made, and whose slot is so negative, overlaps no other."""
        if all((each.pointer.slot or 0) >= 0 for each in (first, second)):
            self._apart.append((_span_of(first), _span_of(second)))

    def made(self, array: Any, maker: Callable[[], Any]) -> int:
        """A new array's slot."""
        self._makers.insert(0, maker)
        self._objects.append(array)
        slot = self._slots[id(array)] = -len(self._makers)
        return slot

    def launched(self, args: _core.Packed, asks_for_scratch: bool) -> None:
        self.is_faithful &= args.is_relocatable
        self._launches.append((args, asks_for_scratch))

    def _add_reader(self, reader: Reader) -> int:
        """The slot of its first value."""
        self.readers.append(reader)
        self._slot_count += len(reader.packers)
        return self._slot_count - len(reader.packers)

    def take_keyword(self, name: str, value: Any) -> None:
        """A reader will find the value under that name."""
        self._unread.discard(name)
        if self._keywords.get(name) is not value:
            self.abandon()

    def number(self, name: str, value: Any, data: bytes, packer: Packer | None) -> Pointer | bytes:
        """The bytes of a number that is bound by keyword. With no packer it must stay as it is."""
        if name not in self._keywords:
            return data
        self.take_keyword(name, value)
        if not packer:
            self._add_reader(Reader(0, lambda _, given: [] if given[name] == value else None, ()))
            return data
        return Pointer(data, self._add_reader(Reader(0, lambda _, given: [given[name]], (packer,))))

    def function(self, source: Any, function: Any, reader: Reader, values: Sequence[Any]) -> int:
        """The slot of the first value that it captures. `source` is the leaf that holds it."""
        key = id(source), reader.read
        if id(source) not in self._slots:
            self.abandon()
        elif key not in self._first_values:
            first = self._add_reader(reader._replace(leaf=self._slots[id(source)]))
            self._first_values[key] = first
            self._unread.discard(id(function))
            self._objects += values
            for k, packer in enumerate(reader.packers):
                if not packer:
                    self._slots.setdefault(id(values[k]), first + k)
        return self._first_values.get(key, 0)

    def _builder(self, result: Any) -> Callable[[Leaves], Any]:
        """Gives the like of the result, from a later call's leaves."""
        form = type(result)
        if result is None:
            return lambda _: None
        if id(result) in self._slots:
            return operator.itemgetter(self._slots[id(result)])
        if form is tuple and len(result) > 1 and all(id(each) in self._slots for each in result):
            return operator.itemgetter(*(self._slots[id(each)] for each in result))
        if isinstance(result, tuple):
            parts, make = list(map(self._builder, result)), getattr(form, "_make", form)
            return lambda leaves: make([part(leaves) for part in parts])
        if form is not dict:
            self.abandon()
            return lambda _: None
        named = {name: self._builder(part) for name, part in result.items()}
        return lambda leaves: {name: part(leaves) for name, part in named.items()}

    def _finisher(self, library: Library, result: Any) -> Callable[[Leaves], Any]:
        build, written, mark = self._builder(result), tuple(self._written), library.mark_written
        if not (written and mark):
            return build

        first = written[0]
        pick = operator.itemgetter(*written) if written[1:] else lambda leaves: (leaves[first],)

        def finish(leaves: Leaves) -> Any:
            mark(pick(leaves))
            return build(leaves)

        return finish

    def program(
        self, result: Any, signature: bytes, kept: list[Any], recover: Callable[..., None]
    ) -> Program | None:
        """`recover` takes the library and the device before a Program's arguments."""
        if self._unread or not self._home:
            return None
        library, device = self._home
        program = Program(
            signature,
            tuple(self.readers),
            tuple(self._apart),
            device,
            library.stream_reader(device),
            tuple(self._makers),
            tuple(self._launches),
            lambda *failure: recover(library, device, *failure),
            self._finisher(library, result),
            kept,
        )
        return program if self.is_faithful else None
