"""PyTorch: one custom operator, jitprim::call, stands for any call in a graph and in autograd."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch
from torch import Tensor

from .._coding._functions import MAX_KEPT
from .._memory import Shape
from .._places._arrays import library_named
from .._places._autograd import NO_FORWARD_MODE, NO_GRADIENT, check_no_tangent
from .._sizes import Size, symbol_of
from . import adjoints, moves, stand_ins, templates
from .adjoints import Adjoint
from .calls import Arguments, Arrays, columns, is_among
from .templates import Splitter, Template, primitive

ARRAYS = Arrays(
    xp=torch,
    detach=Tensor.detach,
    arange=lambda n, like: torch.arange(n, device=like.device),
    astype=Tensor.to,
    take_along_axis=lambda array, positions, axis: array.gather(axis, positions.long()),
    conj=torch.conj,
)


def _join(call: str, *lists: Sequence[Any]) -> tuple[Template, list[Any]]:
    """An operator takes a list of each type. `call` has the template, and the type of each leaf."""
    template, kinds = templates.parse(call)
    rest = dict(zip("tif", map(iter, lists), strict=True))
    return template, [next(rest[kind]) for kind in kinds]


def operands_of(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of jitprim::call, but for the last."""
    splitter = Splitter((Tensor,), (int, torch.SymInt))
    template = splitter.split((name, args, keywords))
    lists: dict[str, list[Any]] = {"t": [], "i": [], "f": []}
    kinds = ""
    for leaf in splitter.leaves:
        leaf = torch.tensor(leaf) if isinstance(leaf, np.ndarray) else leaf
        kinds += "t" if isinstance(leaf, Tensor) else "f" if isinstance(leaf, float) else "i"
        lists[kinds[-1]].append(leaf)
    return repr((template, kinds)), *lists.values()


def _size(size: Any) -> int:
    """A size that the data decided has no value now, so any will do."""
    if isinstance(size, int):
        return size
    return Size(2 if size.node.hint is None else int(size.node.hint), size)


def _shape_of(leaf: Any) -> Shape | None:
    return tuple(map(_size, leaf.shape)) if isinstance(leaf, Tensor) else None


def _trace(
    call: str, tensors: Sequence[Tensor], ints: Sequence[int], floats: Sequence[float]
) -> stand_ins.Traced:
    return stand_ins.trace(
        library_named("torch"), *_join(call, tensors, list(map(_size, ints)), floats), _shape_of
    )


@torch.library.custom_op(
    "jitprim::call",
    mutates_args=(),
    schema="(str call, Tensor[] tensors, SymInt[] ints, float[] floats, int[] written) -> Tensor[]",
)
def _call(
    call: str, tensors: list[Tensor], ints: list[int], floats: list[float], written: list[int]
) -> list[Tensor]:
    """Gives the new results, and then a changed copy of each tensor that the call writes."""
    copies = [
        tensor.clone(memory_format=torch.contiguous_format) if k in written else tensor
        for k, tensor in enumerate(tensors)
    ]
    results = Splitter((Tensor,))
    results.split(templates.run(*_join(call, copies, ints, floats)))
    outputs = [each for each in results.leaves if not is_among(each, copies)]
    outputs += [copies[k] for k in written]
    check_no_tangent(tensors, outputs)
    return outputs


@_call.register_fake
def _(
    call: str, tensors: list[Tensor], ints: list[int], floats: list[float], written: list[int]
) -> list[Tensor]:
    place, given, _, results = _trace(call, tensors, ints, floats)
    made = [each for each in results if each.slot >= given] + [place.arrays[k] for k in written]
    return [
        tensors[0].new_empty(list(map(symbol_of, each.shape)), dtype=getattr(torch, each.item.name))
        for each in made
    ]


@torch.library.custom_op("jitprim::no_gradient", mutates_args=())
def _no_gradient(gradients: list[Tensor], like: Tensor) -> Tensor:
    """torch.compile traces the backward pass even if it never runs, so the error waits here."""
    raise RuntimeError(NO_GRADIENT)


@_no_gradient.register_fake
def _(gradients: list[Tensor], like: Tensor) -> Tensor:
    return like.new_empty(like.shape)


def _blank(tensor: Tensor) -> Tensor:
    """One of its shape that takes no memory, and that no write to the original invalidates."""
    return tensor.detach().new_zeros(()).expand(tensor.shape)


def _save(
    ctx: Any,
    adjoint: Adjoint | None,
    a: Arguments,
    tensors: Sequence[Tensor],
    results: Sequence[Tensor],
) -> None:
    """Keeps only what the gradient reads."""
    ctx.adjoint, ctx.wanted = adjoint, [tensor.requires_grad for tensor in tensors]
    saved = unread = [*tensors, *results]
    if adjoint:
        summed = [*columns(a[adjoint.items]), *results] if adjoint.is_linear else []
        unread = [each for each in summed if not is_among(each, columns(a["keys"]))]
    ctx.save_for_backward(*(_blank(each) if is_among(each, unread) else each for each in saved))


def _gradients(ctx: Any, gradients: Sequence[Tensor]) -> list[Tensor | None]:
    """Of each of the call's tensors."""
    saved = ctx.saved_tensors
    tensors, results = saved[: len(ctx.wanted)], saved[len(ctx.wanted) :]
    wanted = list(itertools.compress(tensors, ctx.wanted))
    if ctx.adjoint:
        a = Arguments.of(*_join(ctx.call, tensors, *ctx.numbers))
        found = iter(adjoints.gradients_of(ctx.adjoint, ARRAYS, a, results, gradients, wanted))
    else:
        given = [each for each in gradients if each is not None]
        found = (_no_gradient(given, tensor) for tensor in wanted)
    return [next(found) if each else None for each in ctx.wanted]


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.call, tensors, *ctx.numbers, ctx.written = inputs
    a = Arguments.of(*_join(ctx.call, tensors, *ctx.numbers))
    _save(ctx, adjoints.adjoint_for(a), a, tensors, output)


def _backward(ctx: Any, gradients: list[Tensor]) -> tuple[Any, ...]:
    """PyTorch takes an empty list for one of tensors, and then wants a list back."""
    rest: list[Any] = [None if each else [] for each in (*ctx.numbers, ctx.written)]
    return None, _gradients(ctx, gradients), *rest


_call.register_autograd(_backward, setup_context=_set_up)


class _Eager(torch.autograd.Function):
    """The same gradients, for a call that is not traced and so can spare the operator's cost."""

    @staticmethod
    def forward(
        ctx: Any,
        a: Arguments,
        adjoint: Adjoint,
        operands: Any,
        template: list[Template],
        *tensors: Tensor,
    ) -> tuple[Tensor, ...]:
        ctx.call, _, *ctx.numbers = operands
        results = Splitter((Tensor,))
        template.append(results.split(primitive(a.name)(*a.args, **a.keywords)))
        _save(ctx, adjoint, a, tensors, results.leaves)
        return tuple(results.leaves)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Any, ...]:
        return None, None, None, None, *_gradients(ctx, gradients)

    @staticmethod
    def jvp(_ctx: Any, *_tangents: Tensor) -> NoReturn:
        raise RuntimeError(NO_FORWARD_MODE)


def _with_gradient(a: Arguments, adjoint: Adjoint) -> Any:
    operands, template = operands_of(a.name, a.args, a.keywords), list[Template]()
    results = _Eager.apply(a, adjoint, operands, template, *operands[1])
    return templates.build(template[0], results)


class _Outcome(NamedTuple):
    result: Template
    sources: list[int | None]  # for each leaf of that, its place among the given tensors
    written: list[int]


_outcomes: dict[tuple[Any, ...], _Outcome] = {}


def _outcome_of(call: str, tensors: list[Tensor], ints: list[int], floats: list[float]) -> _Outcome:
    """No size changes it."""
    key = call, *((tensor.dtype, tensor.ndim) for tensor in tensors)
    if not (outcome := _outcomes.get(key)):
        place, given, result, results = _trace(call, tensors, ints, floats)
        sources = [each.slot if each.slot < given else None for each in results]
        if len(_outcomes) >= MAX_KEPT:
            _outcomes.clear()
        outcome = _outcomes[key] = _Outcome(result, sources, place.written)
    return outcome


def _through_operator(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    operands = operands_of(name, args, keywords)
    tensors = operands[1]
    for tensor in tensors:
        library_named("torch").check_has_memory(tensor)
    result, sources, written = _outcome_of(*operands)
    outputs = iter(torch.ops.jitprim.call(*operands, written))
    leaves = [next(outputs) if place is None else tensors[place] for place in sources]
    for place, changed in zip(written, outputs, strict=True):
        tensors[place].copy_(changed)
    return templates.build(result, leaves)


def _pin(axis: Any) -> None:
    """The shapes of the results depend on its value, so the graph must too."""
    for each in axis if isinstance(axis, tuple | list) else [axis]:
        if isinstance(each, torch.SymInt):
            int(each)


def call(name: str, args: tuple[Any, ...], keywords: dict[str, Any], is_traced: bool) -> Any:
    """NotImplemented for a call that is not traced and has no gradient, and so runs as usual."""
    a = Arguments(name, args, keywords)
    _pin(a["axis"])
    if move := moves.move_for(a):
        moved = moves.moved_arrays(a)
        if torch.is_grad_enabled() and any(getattr(each, "requires_grad", False) for each in moved):
            return move(ARRAYS, a)
        with torch.no_grad():  # what only decides the order has a gradient of zero
            return (
                _through_operator(name, args, keywords)
                if is_traced
                else primitive(name)(*args, **keywords)
            )
    if is_traced:
        return _through_operator(name, args, keywords)
    adjoint = adjoints.adjoint_for(a)
    return _with_gradient(a, adjoint) if adjoint else NotImplemented
