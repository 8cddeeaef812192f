"""JAX: a call's launches become a program that extension/xla.c runs as a custom call of XLA."""

import collections
import functools
import hashlib
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jax.tree_util import Partial

from .. import _core, _runtime
from .._memory import Shape
from .._operands import Array
from .._places._arrays import library_named
from .._places._autograd import NO_GRADIENT
from . import adjoints, batching, moves, stand_ins, templates
from .calls import Arguments, Arrays, is_among
from .stand_ins import Traced
from .templates import Splitter, Template

ARRAYS = Arrays(
    xp=jnp,
    detach=jax.lax.stop_gradient,
    arange=lambda n, _: jnp.arange(n),
    astype=jnp.astype,
    take_along_axis=jnp.take_along_axis,
    conj=lambda array: array,
)

jax.ffi.register_ffi_target("jitprim", _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("jitprim", _core.xla_handler(True), platform="CUDA")

_programs: dict[str, int] = {}
_alike: collections.Counter[str] = collections.Counter()


def _contexts() -> tuple[int, ...]:
    """That for the host, and then those of the GPUs by their numbers; 0 for one that JAX lacks."""
    gpus = {each.local_hardware_id for each in jax.local_devices() if each.platform == "gpu"}
    numbers = range(max(gpus, default=-1) + 1)
    return _runtime.context(_runtime.HOST), *(
        _runtime.context(k) if k in gpus else 0 for k in numbers
    )


def _program_of(traced: Traced, buffers: Sequence[int]) -> int:
    """Its number goes into XLA's executable, which may be kept on disk or exported. So it is a
    hash of what is the same in each process, and a wrong program is never given the buffers.
    """
    place, contexts = traced.trace, _contexts()
    arrays = [place.arrays[slot] for slot in buffers]
    text = repr((place.launches, buffers, [(each.shape, each.item.name) for each in arrays]))
    key = f"{text} {contexts}"
    if key not in _programs:
        portable = re.sub(r" at 0x\w+", "", text)
        _alike[portable] += 1
        digest = hashlib.sha1(f"{portable} {_alike[portable]}".encode()).digest()
        number = int.from_bytes(digest[:8], "little") >> 1
        launches = tuple(_core.pack(*launch) for launch in place.launches)
        sizes = tuple(math.prod(each.shape) * each.item.size for each in arrays)
        _core.add_xla_program(number, contexts, tuple(buffers), sizes, launches)
        _programs[key] = number
    return _programs[key]


def _custom_call(traced: Traced) -> Callable[..., list[Array]]:
    """A function of the given arrays. XLA allocates the temporary ones too, as further results."""
    place, given = traced.trace, traced.given
    made = [each for each in place.arrays[given:] if each.slot not in place.constants]
    buffers = [*range(given), *place.constants, *(each.slot for each in made)]
    # As bytes, since JAX might narrow or refuse their dtypes.
    constants = [np.frombuffer(each.tobytes(), np.uint8) for each in place.constants.values()]
    types = [jax.ShapeDtypeStruct(each.shape, jnp.dtype(each.item.name)) for each in made]
    run = functools.partial(
        jax.ffi.ffi_call("jitprim", types), program=np.uint64(_program_of(traced, buffers))
    )

    def call(*arrays: Array) -> list[Array]:
        by_slot = dict(zip((each.slot for each in made), run(*arrays, *constants), strict=True))
        return _varied((by_slot[each.slot] for each in traced.results), arrays)

    return call


def _leaves_of(result: Any) -> list[Array]:
    splitter = Splitter((jax.Array,))
    splitter.split(result)
    return splitter.leaves


def _as_arrays(values: Iterable[Any]) -> Any:
    """The rules know an operand by identity. JAX may give them one object for two, or a number."""
    arrays: list[Array] = []
    for array in map(jnp.asarray, values):
        arrays.append(jnp.copy(array) if is_among(array, arrays) else array)
    return arrays


def _varying_axes(array: Array) -> frozenset[Any]:
    """Those of a shard_map's mesh along which it differs."""
    kind = jax.typeof(array)
    return frozenset(
        kind.manual_axis_type.varying if hasattr(kind, "manual_axis_type") else kind.vma
    )


def _varied(arrays: Iterable[Array], like: Sequence[Array]) -> list[Array]:
    """Marks them as differing wherever any of `like` does."""
    axes = frozenset[Any]().union(*map(_varying_axes, like))
    lacking = ((array, tuple(axes - _varying_axes(array))) for array in arrays)
    return [jax.lax.pcast(array, own, to="varying") if own else array for array, own in lacking]


def _shape_of(leaf: Any) -> Shape | None:
    return leaf.shape if isinstance(leaf, jax.Array) else None


class _Call:
    """A call as a function of its JAX arrays alone. It keeps none, since they may be tracers."""

    def __init__(self, template: Template, leaves: list[Any]) -> None:
        traced = stand_ins.trace(library_named("jax"), template, leaves, _shape_of)
        self.result, self._template = traced.result, template
        self._leaves = [None if isinstance(leaf, jax.Array) else leaf for leaf in leaves]
        self._plain = jax.custom_batching.custom_vmap(_custom_call(traced))
        self._plain.def_vmap(self._batch)
        self.run = jax.custom_vjp(self._plain)
        self.run.defvjp(self._forward, self._backward, symbolic_zeros=True)

    def _arguments(self, arrays: Sequence[Array]) -> Arguments:
        rest = iter(arrays)
        return Arguments.of(
            self._template, [next(rest) if leaf is None else leaf for leaf in self._leaves]
        )

    def _batch(
        self, size: int, is_batched: Sequence[bool], *arrays: Array
    ) -> tuple[list[Array], list[bool]]:
        arrays = _as_arrays(arrays)
        a = self._arguments(arrays)
        batched = [array for array, has_batch in zip(arrays, is_batched, strict=True) if has_batch]
        others = [value for name, value in a.items() if name not in batching.item_names(a.name)]
        result = batching.batched(a, size, batched, _leaves_of((others, a.bindings)))

        def member(own: list[Array]) -> Any:
            rest = iter(own)
            return self.run(
                *(next(rest) if has else each for each, has in zip(arrays, is_batched, strict=True))
            )

        results = jax.lax.map(member, batched) if result is NotImplemented else _leaves_of(result)
        return results, [True] * len(results)

    def _forward(self, *primals: Any) -> tuple[list[Array], Any]:
        arrays = _as_arrays(each.value for each in primals)
        a = self._arguments(arrays)
        wanted = [k for k, each in enumerate(primals) if each.perturbed]
        move = moves.move_for(a)
        if move and any(is_among(arrays[k], moves.moved_arrays(a)) for k in wanted):
            results, pull_back = jax.vjp(
                lambda *each: _leaves_of(move(ARRAYS, self._arguments(each))), *arrays
            )
            return results, Partial(_through, pull_back)
        results = self.run(*arrays)
        if move:  # what only decides the order has a gradient of zero
            return results, None
        if adjoint := adjoints.adjoint_for(a):
            return results, Partial(
                functools.partial(self._adjoint, adjoint, wanted), arrays, results
            )
        return results, Partial(_refuse)

    def _adjoint(
        self,
        adjoint: adjoints.Adjoint,
        wanted: list[int],
        arrays: list[Array],
        results: list[Array],
        gradients: list[Any],
    ) -> list[Any]:
        arrays, results = _as_arrays(arrays), _as_arrays(results)
        given = [None if _is_zero(each) else each for each in gradients]
        found = adjoints.gradients_of(
            adjoint, ARRAYS, self._arguments(arrays), results, given, [arrays[k] for k in wanted]
        )
        by_place = dict(zip(wanted, found, strict=True))
        return [by_place.get(k) for k in range(len(arrays))]

    def _backward(self, pull_back: Any, gradients: list[Any]) -> tuple[Any, ...]:
        if pull_back is None or all(map(_is_zero, gradients)):
            return (None,) * sum(leaf is None for leaf in self._leaves)
        return tuple(pull_back(gradients))


def _is_zero(gradient: Any) -> bool:
    return isinstance(gradient, SymbolicZero) or gradient.dtype == jax.dtypes.float0


def _through(pull_back: Any, gradients: list[Any]) -> Any:
    return pull_back(
        [np.zeros(each.shape, each.dtype) if _is_zero(each) else each for each in gradients]
    )


def _refuse(_gradients: list[Any]) -> None:
    raise TypeError(NO_GRADIENT)


def call(name: str, args: tuple[Any, ...], keywords: dict[str, Any], is_traced: bool) -> Any:
    splitter = Splitter((jax.Array,))
    made = _Call(splitter.split((name, args, keywords)), splitter.leaves)
    arrays = [leaf for leaf in splitter.leaves if isinstance(leaf, jax.Array)]
    return templates.build(made.result, made.run(*_varied(arrays, arrays)))
