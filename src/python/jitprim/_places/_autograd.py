"""Keeps PyTorch's autograd from giving a wrong gradient through a call that has none."""

import functools
import sys
from collections.abc import Iterable
from typing import Any

from .._errors import Diverted
from .._runtime import thread
from ._arrays import arrays_within

NO_GRADIENT = (
    "jitprim has no gradient for this call. It has them for sums and running sums, recurrence, "
    "reduce_by_index of a sum, and the values of sort, top_k, select, min and max, where those "
    "take arrays and no `out`. Stop the gradient at the call's inputs, or have it give positions "
    "and index with those"
)
NO_FORWARD_MODE = (
    "jitprim has no forward mode, and this call would drop a tensor's tangent. Use detach(), or "
    "have the call give positions and index with those"
)


def has_tangent(tensor: Any) -> bool:
    forward_ad = sys.modules["torch"].autograd.forward_ad
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


def _is_differentiable(result: Any) -> bool:
    is_tensor = isinstance(result, sys.modules["torch"].Tensor)
    return is_tensor and (result.is_floating_point() or result.is_complex())


def check_no_tangent(sources: Iterable[Any], results: Iterable[Any]) -> None:
    """Forward mode would take a result with no tangent for a constant."""
    if any(map(has_tangent, sources)) and any(map(_is_differentiable, results)):
        raise RuntimeError(NO_FORWARD_MODE)


def check_list(listed: Any, name: str) -> None:
    """NumPy makes one array of it, from which no gradient leads back to its members."""
    for array, library in arrays_within(listed):
        if library.has_autograd and (array.requires_grad or has_tangent(array)):
            raise TypeError(
                f"{name} is a {type(listed).__name__} with a tensor that autograd follows; use "
                "torch.stack() or detach()"
            )


@functools.cache
def _no_gradient() -> Any:
    """A node that stands for the call in the graph, and fails if a gradient reaches it."""

    def forward(context: Any, result: Any, *_sources: Any) -> Any:
        context.mark_dirty(result)
        return result

    def backward(_context: Any, _gradient: Any) -> None:
        raise RuntimeError(NO_GRADIENT)

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Jitprim", (sys.modules["torch"].autograd.Function,), methods)


class Tape:
    """The tensors that one call writes, and those that it uses which autograd follows."""

    __slots__ = ("_duals", "_sources", "_torch", "_written")

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self._sources: list[Any] = []
        self._duals: list[Any] = []
        self._written: list[Any] = []

    def note(self, tensor: Any, name: str, write: bool) -> None:
        if tensor.requires_grad and self._torch.is_grad_enabled():
            if not thread.may_tape:
                raise Diverted("pytorch", is_traced=False)
            base = tensor if tensor._base is None else tensor._base
            if write and (tensor.is_leaf or base.is_leaf):
                raise ValueError(
                    f"{name} may be written to, but is a leaf that requires grad; use "
                    "torch.no_grad() or detach()"
                )
            self._sources.append(tensor)
        if has_tangent(tensor):
            self._duals.append(tensor)
        if write:
            self._written.append(tensor)

    def commit(self) -> None:
        """After the launch. A new version tells backward() that a saved tensor has changed."""
        written, self._written = self._written, []
        for tensor in written:
            self._torch.autograd.graph.increment_version(tensor)
        for tensor in written:
            self.attach(tensor)

    def attach(self, result: Any) -> None:
        check_no_tangent(self._duals, [result])
        if self._sources and _is_differentiable(result):
            _no_gradient().apply(result, *(each for each in self._sources if each is not result))
