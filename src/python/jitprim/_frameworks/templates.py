"""A call's arguments as a template, which is a literal, and leaves: its arrays and numbers.

Functions are taken apart too, so that the arrays which they capture are among the leaves.
TorchDynamo runs the Splitter symbolically, so that class keeps to the Python that it understands.
"""

import ast
import dis
import enum
import functools
import hashlib
import marshal
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._operands import Code, Column, Computed, Head, constant_result

# A tag, and then what that needs; see `build`.
Template: TypeAlias = tuple[Any, ...]

MAX_DEPTH = 32
_OPERANDS = (Code, Column, Computed, Head)
_LIBRARIES = ("builtins", "cmath", "math", "operator", "numpy", "torch", "jax", "cupy")

_known: dict[str, Any] = {}


@constant_result
def known(value: Any) -> Template:
    """Its name is the same in another process, since PyTorch keeps compiled graphs on disk."""
    is_code = isinstance(value, types.CodeType)
    name = hashlib.sha1(marshal.dumps(value, 2)).hexdigest() if is_code else repr(value)
    while (other := _known.setdefault(name, value)) is not value:
        if type(other) is type(value) and other == value:
            break
        name += "'"
    return "known", name


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        yield instruction
        if isinstance(instruction.argval, types.CodeType):
            yield from _instructions(instruction.argval)


@functools.lru_cache(maxsize=1024)
def names_in(code: types.CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that it reads, and the attributes."""
    found = {(each.opname, each.argval) for each in _instructions(code) if "LOAD" in each.opname}
    return (
        tuple(sorted(name for how, name in found if how == "LOAD_GLOBAL")),
        tuple(sorted(name for how, name in found if how in ("LOAD_ATTR", "LOAD_METHOD"))),
    )


@constant_result
def _attributes_in(code: types.CodeType) -> tuple[str, ...]:
    return names_in(code)[1]


def is_library(module: Any) -> bool:
    return isinstance(module, str) and module.lstrip("_").split(".")[0] in _LIBRARIES


@constant_result
def _is_layer(kind: type) -> bool:
    """Code reads the weights of a torch.nn.Module, and does not call it."""
    return hasattr(kind, "forward")


def constant_template(value: Any) -> Template | None:
    """None for what may hold arrays or numbers that change."""
    if isinstance(value, types.ModuleType):
        is_constant = is_library(value.__name__)
    elif isinstance(value, type):
        is_constant = is_library(value.__module__) or issubclass(value, (tuple, enum.Enum))
    else:
        is_of_library = is_library(type(value).__module__) and not _is_layer(type(value))
        is_constant = is_of_library or isinstance(value, enum.Enum)
    return known(value) if is_constant else None


class Shadow(types.SimpleNamespace):
    """Stands for a captured object or module, with those attributes that the code names."""


class Splitter:
    """`leaves` grows with each call of `split`."""

    def __init__(self, arrays: tuple[type, ...], integers: tuple[type, ...] = (int,)) -> None:
        self.leaves: list[Any] = []
        self._arrays, self._numbers = (*arrays, np.ndarray), (*integers, float)
        self._attributes: list[str] = []
        self._enclosing: list[Any] = []

    def contents(self, function: Any) -> tuple[Any, ...] | None:
        """A function's code, closure, globals, and both kinds of default; None for a library's."""
        if is_library(function.__module__):
            return None
        code, scope = function.__code__, function.__globals__
        closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
        named = {name: scope[name] for name in names_in(code)[0] if name in scope}
        return code, closure, named, function.__defaults__, function.__kwdefaults__

    def constant(self, value: Any) -> Template | None:
        return constant_template(value)

    def _leaf(self, value: Any) -> Template:
        self.leaves.append(value)
        return "leaf", len(self.leaves) - 1

    def _array(self, array: Any) -> Template:
        for k, leaf in enumerate(self.leaves):
            if isinstance(leaf, self._arrays) and leaf is array:
                return "leaf", k
        return self._leaf(array)

    def split(self, value: Any, depth: int = 0) -> Template:
        if depth > MAX_DEPTH:
            raise TypeError("what the function captures nests too deep, or refers back to itself")
        if value is None or isinstance(value, (bool, str)):
            return "literal", value
        if isinstance(value, self._arrays):
            return self._array(value)
        if isinstance(value, self._numbers) and not isinstance(value, (enum.Enum, np.generic)):
            is_huge = type(value) is int and not -(2**63) <= value < 2**63
            return ("literal", value) if is_huge else self._leaf(value)
        if isinstance(value, (tuple, list)):
            kind = known(type(value)) if hasattr(value, "_fields") else isinstance(value, tuple)
            return "sequence", kind, self._each(value, depth)
        if isinstance(value, dict):
            keys = tuple(
                [("literal", key) if isinstance(key, str) else known(key) for key in value]
            )
            return "dict", keys, self._each(list(value.values()), depth)
        if isinstance(value, _OPERANDS):
            return self._object(type(value), value, _fields_of(type(value)), depth)
        return self._captured(value, depth)

    def _each(self, values: Sequence[Any], depth: int) -> tuple[Template, ...]:
        """Functions go first, since they say which attributes of the objects beside them matter."""
        first = [
            self.split(value, depth + 1) if isinstance(value, types.FunctionType) else None
            for value in values
        ]
        return tuple([first[k] or self.split(values[k], depth + 1) for k in range(len(first))])

    def _object(self, kind: type, value: Any, names: Sequence[str], depth: int) -> Template:
        values = [getattr(value, name) for name in names]
        return "object", known(kind), tuple(names), self._each(values, depth)

    def _captured(self, value: Any, depth: int) -> Template:
        if isinstance(value, functools.partial):
            parts = [value.func, tuple(value.args), dict(value.keywords)]
            return "partial", self._each(parts, depth)
        if isinstance(value, types.MethodType):
            return self._method(value.__func__, value.__self__, depth)
        if isinstance(value, types.FunctionType):
            return self._function(value, depth)
        if constant := self.constant(value):
            return constant
        if hasattr(type(value), "cache_info"):
            return self.split(value.__wrapped__, depth + 1)
        if callable(value) and not isinstance(value, type) and not _is_layer(type(value)):
            return self._method(type(value).__call__, value, depth)
        return self._shadow(value, depth)

    def _method(self, function: Any, owner: Any, depth: int) -> Template:
        """The method gets its own shadow of the owner, with the attributes that it names."""
        outer, self._attributes = self._attributes, []
        template = (
            "partial",
            (self.split(function, depth + 1), self._owner(owner, depth), ("dict", (), ())),
        )
        self._attributes = outer
        return template

    def _owner(self, owner: Any, depth: int) -> Template:
        return "sequence", True, (self._shadow(owner, depth),)

    def _shadow(self, value: Any, depth: int) -> Template:
        return self._object(
            Shadow, value, [name for name in self._attributes if hasattr(value, name)], depth
        )

    def _function(self, function: Any, depth: int) -> Template:
        contents = self.contents(function)
        if contents is None:
            return known(function)
        code, closure, scope, defaults, keywords = contents
        if self._enclosing and self._enclosing[-1] is function:
            return ("itself",)
        self._attributes += [name for name in _attributes_in(code) if name not in self._attributes]
        self._enclosing.append(function)
        values = self._each([*closure, *scope.values(), defaults, keywords], depth)
        self._enclosing.pop()
        return "function", known(code), tuple(scope), values


def _fields_of(kind: type) -> tuple[str, ...]:
    if kind is Code:
        return "text", "preamble", "commutative", "bindings"
    if kind is Computed:
        return "code", "dtype", "n"
    return ("array",) if kind is Column else ("items", "count")


def _function(
    code: types.CodeType, names: Sequence[str], parts: Sequence[Template], leaves: Sequence[Any]
) -> Any:
    cells = tuple(types.CellType() for _ in code.co_freevars)
    scope: dict[str, Any] = {}
    function: Any = types.FunctionType(code, scope, None, None, cells)
    *held, function.__defaults__, function.__kwdefaults__ = (
        function if part == ("itself",) else build(part, leaves) for part in parts
    )
    for cell, value in zip(cells, held, strict=False):
        cell.cell_contents = value
    scope.update(zip(names, held[len(cells) :], strict=True))
    return function


def build(template: Template, leaves: Sequence[Any]) -> Any:
    """What was split, around these leaves."""
    match template:
        case "leaf", number:
            return leaves[number]
        case "literal", value:
            return value
        case "known", name:
            return _look_up(name)
        case "sequence", kind, items:
            values = [build(item, leaves) for item in items]
            if isinstance(kind, bool):
                return tuple(values) if kind else values
            return build(kind, leaves)._make(values)
        case "dict", keys, values:
            return {
                build(key, leaves): build(value, leaves)
                for key, value in zip(keys, values, strict=True)
            }
        case "object", kind, names, values:
            form = build(kind, leaves)
            made = form.__new__(form)
            vars(made).update(zip(names, [build(value, leaves) for value in values], strict=True))
            return made
        case "partial", parts:
            function, args, keywords = (build(part, leaves) for part in parts)
            return functools.partial(function, *args, **keywords)
        case "function", code, names, parts:
            return _function(build(code, leaves), names, parts, leaves)
    raise TypeError("a function refers back to itself through another object")


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Template:
    """A graph holds a template as its repr."""
    return ast.literal_eval(text)  # type: ignore[no-any-return]


def _look_up(name: str) -> Any:
    if name not in _known:
        raise RuntimeError(f"the graph needs {name}, and was traced in another process")
    return _known[name]


def primitive(name: str) -> Callable[..., Any]:
    return getattr(sys.modules[__name__.partition(".")[0]], name)  # type: ignore[no-any-return]


def run(template: Template, leaves: Sequence[Any]) -> Any:
    """Makes the call that was split as (name, arguments, keywords)."""
    name, args, keywords = build(template, leaves)
    return primitive(name)(*args, **keywords)
