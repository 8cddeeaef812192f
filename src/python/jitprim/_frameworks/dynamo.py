"""What TorchDynamo traces in place of a call: it splits the arguments, and the rest is one node.

TorchDynamo runs this module symbolically. It thereby guards on all that a function captures, and
makes the tensors among that inputs of its graph.
"""

import copy
import inspect
import threading
import types
from typing import Any

import torch
from torch._dynamo.comptime import comptime
from torch._dynamo.variables import (
    ConstantVariable,
    TupleVariable,
    UserFunctionVariable,
    VariableTracker,
)
from torch.fx.experimental.symbolic_shapes import guard_scalar

from .._operands import constant_result
from . import pytorch, templates
from .stand_ins import DEPENDS_ON_DATA
from .templates import Splitter, Template, constant_template, is_library, names_in, primitive


def _reader_code(code: types.CodeType, scope: dict[str, Any]) -> types.CodeType:
    """For a function with the same closure and globals, which gives their values."""
    cells = "".join(f"{name}, " for name in code.co_freevars)
    named = ", ".join(f"{name!r}: {name}" for name in names_in(code)[0] if name in scope)
    made: dict[str, Any] = {}
    exec(f"def outer({cells}): return lambda: (({cells}), {{{named}}})", made)
    return made["outer"](*code.co_freevars).__code__  # type: ignore[no-any-return]


def _frame_of(context: Any) -> Any:
    return context._i_will_not_complain_if_bc_breaks_InstructionTranslator()


def _make_reader(context: Any) -> None:
    """TorchDynamo hides the closure and globals of a function that the traced code made, but it
    will run other code on them. This sets the locals of `contents`, which it is tracing.
    """
    frame = _frame_of(context)
    function = frame.symbolic_locals["function"].realize()
    scope, own = function.get_globals(), function.get_code()
    if is_library(scope.get("__name__")):
        return
    code = _reader_code(own, scope)
    if isinstance(function, UserFunctionVariable):
        real = types.FunctionType(code, scope, closure=function.fn.__closure__)
        reader = UserFunctionVariable(real, source=function.source)
    else:
        reader = copy.copy(function)
        reader.code, reader.defaults, reader.kwdefaults = ConstantVariable(code), None, None
        parts = (function.defaults, function.kwdefaults)
        frame.symbolic_locals["defaults"] = TupleVariable(
            [each or ConstantVariable(None) for each in parts]
        )
    frame.symbolic_locals.update(reader=reader, code=ConstantVariable(own))


def _find_constant(context: Any) -> None:
    """TorchDynamo can say little of a value such as a ufunc, but it has it. This sets `found`."""
    value = context.get_local("value")
    found = constant_template(value.as_python_constant()) if value.is_python_constant() else None
    _frame_of(context).symbolic_locals["found"] = VariableTracker.build(_frame_of(context), found)


class _Splitter(Splitter):
    def constant(self, value: Any) -> Template | None:
        found = None
        comptime(_find_constant)
        return found

    def contents(self, function: Any) -> tuple[Any, ...] | None:
        reader: Any = None
        code = defaults = None
        comptime(_make_reader)
        if reader is None:
            return None
        return code, *reader(), *(defaults or (function.__defaults__, function.__kwdefaults__))


# The template of the last call's result, on its way from _node to _last_result.
_last = threading.local()


@torch.compiler.allow_in_graph
def _node(call: str, *leaves: Any) -> tuple[Any, ...]:
    """A node can give only a flat tuple."""
    results = Splitter((torch.Tensor,))
    name, args, keywords = templates.build(templates.parse(call), leaves)
    _last.result = results.split(pytorch.call(name, args, keywords, is_traced=True))
    return tuple(results.leaves)


@constant_result
def _last_result() -> Template:
    return _last.result  # type: ignore[no-any-return]


@constant_result
def _text_of(call: Template) -> str:
    return repr(call)


@constant_result
def _gives_length(name: str) -> bool:
    """Whether the data decide the length of its result, unless it is given `count`."""
    parameters = inspect.signature(primitive(name)).parameters
    return name == "split" or ("count" in parameters and name != "partition")


def _outside_graph(reason: str) -> Any:
    """With fullgraph=True the reason is in the error."""

    def run(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return primitive(name)(*args, **keywords)

    return torch.compiler.disable(run, reason=f"jitprim: {reason}")


_wait_for_length = _outside_graph(
    f"{DEPENDS_ON_DATA}; give `count=`, or in place of split use partition"
)
_wait_for_ranks = _outside_graph(
    "a call with `comm` waits for the other ranks, so it cannot be traced"
)
_without_tensors = _outside_graph("a call that is given no tensor gives NumPy's arrays")


def call(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if keywords.get("comm") is not None:
        return _wait_for_ranks(name, args, keywords)
    if keywords.get("count") is None and _gives_length(name):
        return _wait_for_length(name, args, keywords)
    splitter = _Splitter((torch.Tensor,))
    template = splitter.split((name, args, keywords))
    if not any(isinstance(leaf, torch.Tensor) for leaf in splitter.leaves):
        return _without_tensors(name, args, keywords)
    leaves = [guard_scalar(leaf) if isinstance(leaf, float) else leaf for leaf in splitter.leaves]
    results = _node(_text_of(template), *leaves)
    return templates.build(_last_result(), results)
