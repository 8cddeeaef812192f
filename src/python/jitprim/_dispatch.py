"""The entry to every primitive: a warm call is replayed in C, and any other runs in Python."""

import functools
import importlib
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from . import _core
from ._coding._later_options import bind_later_options
from ._comm import call_across_ranks
from ._errors import Diverted
from ._operands import Code, Column, Computed, Head, NewCount, constant_result
from ._places._arrays import Library, library_with_plain
from ._places._place import Place
from ._recording import Leaves, Program, Recording
from ._runtime import thread

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

MAX_SIGNATURES, MAX_VARIANTS = 1024, 8  # for each primitive, and for each signature


class Rule(NamedTuple):
    """How extension/signature.c treats the objects of a type. It reads these by position."""

    form: int
    probe: Callable[[Any], Any] | None = None  # as Library.probe
    torch_exchange: object = None  # DLPack's table of C functions, which is quicker


_FORMS: dict[type, int] = {
    **dict.fromkeys((types.NoneType, bool), _core.FORM_IDENTITY),
    **dict.fromkeys((Code, Column, Computed, Head), _core.FORM_FIELDS),
    int: _core.FORM_INT,
    float: _core.FORM_FLOAT,
    str: _core.FORM_TEXT,
    list: _core.FORM_SEQUENCE,
    dict: _core.FORM_DICT,
    types.FunctionType: _core.FORM_FUNCTION,
}
_NUMBERS = (_core.FORM_INT, _core.FORM_FLOAT, _core.FORM_SCALAR)
_TO_READ = (_core.FORM_ARRAY, _core.FORM_FUNCTION, _core.FORM_CALLABLE)


def _form_of(kind: type) -> int:
    if issubclass(kind, (type, np.dtype, getattr(sys.modules.get("torch"), "dtype", type))):
        return _core.FORM_IDENTITY
    if issubclass(kind, np.number | np.bool_) and not issubclass(kind, np.timedelta64):
        return _core.FORM_SCALAR
    if issubclass(kind, tuple):
        return _core.FORM_SEQUENCE
    is_callable = any("__call__" in vars(base) for base in kind.__mro__)
    return _FORMS.get(kind, _core.FORM_CALLABLE if is_callable else _core.FORM_NONE)


class _Rules(dict[type, Rule]):
    def __missing__(self, kind: type) -> Rule:
        if library := library_with_plain(kind):
            self[kind] = Rule(_core.FORM_ARRAY, library.probe, library.torch_exchange)
        else:
            self[kind] = Rule(_form_of(kind))
        return self[kind]


_rules = _Rules()
_core.set_rules(_rules)


def _recover(
    library: Library, device: int, leaves: Leaves, args: _core.Packed, is_large: bool, status: int
) -> None:
    like = next(leaf for leaf in leaves if type(leaf) in library.plain_types)
    Place(like, library, device).run_again(args, is_large, status)


class _Primitive:
    """`options` are its own keywords, if it takes bindings beside them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code = function.__code__
        count = code.co_argcount + code.co_kwonlyargcount
        names = code.co_varnames[code.co_posonlyargcount : count]
        takes_bindings = inspect.getargs(code).varkw == "bindings"
        self.function, self.options = function, frozenset(names) if takes_bindings else None
        self.takes_comm, self.takes_count = "comm" in names, "count" in names
        self.programs: dict[bytes, tuple[Program, ...]] = {}

    def run(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Records the second call of a signature, as many are seen only once."""
        is_plain = thread.warm_queues is thread.queues
        signed = _core.signature(self.options, args, keywords, ()) if is_plain else None
        if signed and signed[0] in self.programs:
            return self._record(args, keywords, signed[0], signed[1])
        if signed:
            if len(self.programs) >= MAX_SIGNATURES:
                self.programs.clear()
            self.programs[signed[0]] = ()
        return self.call(args, keywords)

    def call(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if keywords:
            args, keywords = bind_later_options(self.function, args, keywords)
        if self.takes_comm and keywords.get("comm") is not None:
            with thread.diverted(may_tape=True):
                return call_across_ranks(self._run, args, keywords)
        try:
            return self._run(*args, **keywords)
        except Diverted as signal:
            framework, is_traced = signal.framework, signal.is_traced
        module = importlib.import_module(f"._frameworks.{framework}", __package__)
        result = module.call(self.function.__name__, args, keywords, is_traced)
        if result is not NotImplemented:
            return result
        with thread.diverted(may_tape=True):
            return self._run(*args, **keywords)

    def _run(self, /, *args: Any, **keywords: Any) -> Any:
        """With count=True the count is a further result."""
        if not (self.takes_count and keywords.get("count") is True):
            return self.function(*args, **keywords)
        count = NewCount()
        result = self.function(*args, **keywords | {"count": count})
        return count.beside(result)

    def _unread(self, keywords: dict[str, Any], leaves: Leaves) -> set[int | str]:
        bound = () if self.options is None else keywords.keys() - self.options
        return {
            *(name for name in bound if _rules[type(keywords[name])].form in _NUMBERS),
            *(id(leaf) for leaf in leaves if _rules[type(leaf)].form in _TO_READ),
        }

    def _record(
        self, args: tuple[Any, ...], keywords: dict[str, Any], key: bytes, leaves: Leaves
    ) -> Any:
        recording = Recording(keywords, leaves, self._unread(keywords, leaves))
        with thread.diverted(recording=recording):
            result = self.call(args, keywords)
        readers = tuple(recording.readers)
        signed = recording.is_faithful and _core.signature(self.options, args, keywords, readers)
        if signed and (program := recording.program(result, signed[0], signed[2], _recover)):
            self.programs[key] = (program, *self.programs.get(key, ())[: MAX_VARIANTS - 1])
        return result


_torch: Any = None


@constant_result
def _find_torch() -> bool:
    """TorchDynamo runs this and does not trace it. It would walk sys.modules, which its own imports
    may change meanwhile.
    """
    global _torch
    _torch = sys.modules.get("torch")
    return _torch is not None


def primitive(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Gives a public function its warm path."""
    cold, replay = _Primitive(function), _core.replay
    programs, options, name = cold.programs, cold.options, function.__name__

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        if _find_torch():
            if _torch.compiler.is_dynamo_compiling():
                from ._frameworks import dynamo

                return dynamo.call(name, args, keywords)
            if _torch.autograd.forward_ad._current_level >= 0:  # a replay sees no tangents
                return cold.call(args, keywords)
        result = replay(programs, thread.warm_queues, options, args, keywords)
        return cold.run(args, keywords) if result is NotImplemented else result

    return call
