"""A primitive with its options fixed and its kernels compiled."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from . import _runtime
from ._operands import Array

Result = TypeVar("Result")


class Plan(Generic[Result]):
    """Plan(jitprim.sort, x, descending=True) compiles that call, and launches nothing.

    Call it with arrays like the examples, of the same or any smaller length, and it compiles
    nothing more. Keywords, and arguments left out at the end, stay as they were given here.
    """

    scratch_bytes: int
    """The size that `scratch` needs."""

    def __init__(self, primitive: Callable[..., Result], /, *examples: Any, **options: Any) -> None:
        self._primitive, self._rest, self._options = primitive, (None, *examples[1:]), options
        _runtime.thread.prepared = needs = [0]
        try:
            primitive(*examples, **options)
        finally:
            _runtime.thread.prepared = None
        self.scratch_bytes = max(needs)

    def __call__(self, first: Any, /, *more: Any, scratch: Array = None, **options: Any) -> Result:
        """`scratch` is a contiguous array of any content, aligned to 256 bytes."""
        _runtime.thread.scratch = scratch
        try:
            rest = self._rest[1 + len(more) :]
            return self._primitive(first, *more, *rest, **{**self._options, **options})
        finally:
            _runtime.thread.scratch = None
