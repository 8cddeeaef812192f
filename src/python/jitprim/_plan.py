"""Calls that are compiled ahead, for this process or for another machine."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from . import _runtime
from ._operands import Array
from ._options import Path

Result = TypeVar("Result")


def _prepare(primitive: Callable[..., Any], examples: Any, options: Any, compiler: int = 0) -> int:
    """Compiles a call, and gives the bytes of scratch that it needs."""
    needs = [0]
    with _runtime.thread.diverted(prepared=needs, compiler=compiler):
        primitive(*examples, **options)
    return max(needs)


def ship(
    folder: Path,
    targets: str | Sequence[str],
    primitive: Callable[..., Any],
    /,
    *examples: Any,
    **options: Any,
) -> None:
    """Compile into `folder` what a Plan of the same arguments would, for GPUs such as "sm_90".

    It needs no GPU. Give the folder to configure() in `read_only_cache_dirs`, and those calls then
    need no compiler.
    """
    for target in [targets] if isinstance(targets, str) else targets:
        with _runtime.compiler(folder, target) as compiler:
            _prepare(primitive, examples, options, compiler)


class Plan(Generic[Result]):
    """Plan(jitprim.sort, x, descending=True) compiles that call, and launches nothing.

    Call it with arrays like the examples, of the same or any smaller length, and it compiles
    nothing more. Keywords, and arguments left out at the end, stay as they were given here.
    """

    scratch_bytes: int
    """The size that `scratch` needs."""

    def __init__(self, primitive: Callable[..., Result], /, *examples: Any, **options: Any) -> None:
        self._primitive, self._rest, self._options = primitive, (None, *examples[1:]), options
        self.scratch_bytes = _prepare(primitive, examples, options)

    def __call__(self, first: Any, /, *more: Any, scratch: Array = None, **options: Any) -> Result:
        """`scratch` is a contiguous array of any content, aligned to 256 bytes."""
        arguments, options = (first, *more, *self._rest[1 + len(more) :]), self._options | options
        if scratch is None:
            return self._primitive(*arguments, **options)
        with _runtime.thread.diverted(scratch=scratch):
            return self._primitive(*arguments, **options)
