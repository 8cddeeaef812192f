"""What a function reads from outside itself: closures, globals, defaults and what they hold.

Tracing notes the way to each value, and what the translation assumes of it. Those notes become one
small Python function, the reader, which a warm call runs in place of tracing.
"""

import builtins
import enum
import functools
import opcode
import operator
import struct
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from .. import _core, _types
from .._coding._functions import Binding, Reader
from .._coding._syntax import member_name
from .._operands import Column
from .._places._arrays import library_of
from .._types import ItemType
from . import _known, _terms
from ._paths import Refusal
from ._proxies import Choices, Number, Operation, proxy
from ._tables import Table
from ._terms import Term

MAX_CHOICES = 32  # a longer list is a table
_PACKERS: dict[str, Callable[[Any], bytes]] = {
    "bool": struct.Struct("?").pack,
    "int64": struct.Struct("q").pack,
    "uint64": struct.Struct("Q").pack,
    "float64": struct.Struct("d").pack,
    "complex128": lambda number: struct.pack("dd", number.real, number.imag),
}
_CONSTANTS = (str, bytes, np.dtype, range, frozenset, slice)
_VIEWS = ("keys", "values", "items")
_SINGLETONS = (type(None), enum.Enum, enum.EnumMeta)


def _frozen(items: Sequence[Any]) -> Any:
    """A write to this copy would be lost."""
    array = np.array(items)
    array.flags.writeable = False
    return array


class Captures:
    """The notes of one translation. In expressions, f is the function and `given` its keywords.

    With `pins_branches`, a branch on what the host knows goes one way only, and is assumed to.
    With `pins_bools`, the function sees real bools, as it must to test `flag is True`.
    """

    def __init__(
        self,
        function: Any,
        given: dict[str, Any],
        may_write: bool,
        pins_branches: bool,
        pins_bools: bool,
    ) -> None:
        self.may_write, self.pins_branches, self.pins_bools = may_write, pins_branches, pins_bools
        self.has_host_branch = self.tests_bools = False
        self.bindings: dict[str, Binding] = {}  # by variable
        self._constants: dict[str, Any] = {}
        self._values: dict[str, Any] = {"f": function, "given": given}
        self._variables: dict[str, str] = {}  # by expression
        self._proxies: dict[str, Any] = {}  # by variable
        self._lines: dict[str, None] = {}

    def close(self) -> None:
        """The proxies point back here, and that cycle would hold what the function captured."""
        self._proxies.clear()

    def constant(self, value: Any) -> str:
        name = f"k{id(value)}"
        self._constants[name] = value
        return name

    def read(self, expression: str) -> tuple[str, Any]:
        """A variable of the reader that holds the expression's value, and that value now."""
        if expression not in self._variables:
            variable = f"v{len(self._variables)}"
            self._values[variable] = eval(expression, self._constants, self._values)
            self._variables[expression] = variable
            self._lines[f"{variable} = {expression}"] = None
        return self._variables[expression], self._values[self._variables[expression]]

    def assume(self, condition: str) -> None:
        self._lines[f"if not ({condition}): return None"] = None

    def pin(self, expression: str) -> Any:
        """The expression's value. Another value needs another translation."""
        variable, value = self.read(expression)
        self.assume(f"{variable} == {self.constant(value)}")
        return value

    def bind(self, variable: str, label: str, kind: int, item: ItemType, pack: Any = None) -> str:
        """The value's name in code. The underscore keeps it clear of C's functions."""
        if variable not in self.bindings:
            name = member_name(label[:40]).strip("_") + "_"
            name = name if name[0].isalpha() else "c" + name
            if any(name == other.name for other in self.bindings.values()):
                name += str(len(self.bindings))
            self.bindings[variable] = Binding(name, label, kind, item, pack, False)
        return self.bindings[variable].name

    def reader(self) -> Reader:
        """Gives the bindings' values, or None if the translation does not hold for them."""
        lines = [*self._lines, f"return [{', '.join(self.bindings)}]"]
        body = "".join(f"\n        {line}" for line in lines)
        scope = dict(self._constants)
        exec(f"def read(f, given):\n    try:{body}\n    except Exception: return None", scope)
        return scope["read"]  # type: ignore[no-any-return]

    def capture(self, expression: str, label: str) -> Any:
        """What the function gets in place of the expression's value."""
        variable, value = self.read(expression)
        if variable not in self._proxies:
            self._proxies[variable] = self._proxy(variable, value, label)
        return self._proxies[variable]

    def _proxy(self, variable: str, value: Any, label: str) -> Any:
        known = _known.stand_in(value) if callable(value) else None
        is_library = any(value is library for library in _known.LIBRARIES)
        is_pinned = isinstance(value, bool) and self.pins_bools
        is_singleton = isinstance(value, _SINGLETONS) or type(value) is object
        if known or is_library or is_pinned or is_singleton:
            self.assume(f"{variable} is {self.constant(value)}")
            return known or (_known.from_library(value) if is_library else value)
        self.assume(f"type({variable}) is {self.constant(type(value))}")
        if isinstance(value, _CONSTANTS):
            return self.pin(variable)
        if isinstance(value, set):
            return tuple(self.pin(f"frozenset({variable})"))
        if isinstance(value, np.void):
            item = self._item_type(variable, label)
            return proxy(
                item, self.bind(variable, label, _core.BINDING_SCALAR, item, np.void.tobytes)
            )
        if isinstance(value, _types.TIMES):
            self.pin(f"{variable}.dtype")
        if isinstance(value, int | float | complex | np.generic):
            return Captured(self, variable, value, label)
        if isinstance(value, Column):
            item = self._item_type(f"{variable}.array", label)
            array = self.read(f"{variable}.array")[0]
            return proxy(item, self.bind(array, label, _core.BINDING_COLUMN, item))
        if type(value) in (list, tuple):
            return self._sequence(variable, value, label)
        if library_of(value) and not isinstance(value, type):
            return self._table(variable, label)
        return Holder(self, variable, value, label)

    def _item_type(self, array: str, label: str) -> ItemType:
        item = _types.of_dtype(self.pin(f"{array}.dtype"), label)
        if item.kind == "V":
            self.pin(f"{array}.dtype.metadata")
        return item

    def _sequence(self, variable: str, value: Any, label: str) -> Any:
        if len(value) > MAX_CHOICES:
            return self.capture(f"{self.constant(_frozen)}({variable})", label)
        count = self.pin(f"len({variable})")
        return Choices(self.capture(f"{variable}[{k}]", label) for k in range(count))

    def _table(self, variable: str, label: str) -> Any:
        item = self._item_type(variable, label)
        shape = self.read(f"{variable}.shape")[0]
        rank = self.pin(f"len({shape})")
        if not rank:
            return proxy(item, self.bind(variable, label, _core.BINDING_TABLE, item) + "[0]")

        def bind(is_written: bool) -> str:
            name = self.bind(variable, label, _core.BINDING_TABLE, item)
            if is_written and not self.may_write:
                raise Refusal(
                    f"{label} is written to; only for_each and a computed `out` may write"
                )
            if is_written:
                self.bindings[variable] = self.bindings[variable]._replace(is_written=True)
            return name

        def length(axis: int) -> Any:
            return self.capture(f"{shape}[{axis}]", f"{label}_length")

        return Table(item, rank, bind, length)

    def call(self, variable: str, function: Any, /, *arguments: Any, **options: Any) -> Any:
        """Calls a copy of the function that sees proxies of all that it captures."""
        if isinstance(function, types.MethodType):
            owner = self.capture(f"{variable}.__self__", "self")
            return self.capture(f"{variable}.__func__", "")(owner, *arguments, **options)
        if isinstance(function, functools.partial):
            named = self.capture(f"{variable}.keywords", "")
            options = {name: named[name] for name in named} | options
            first = self.capture(f"{variable}.args", "argument")
            return self.capture(f"{variable}.func", "")(*first, *arguments, **options)
        if isinstance(function, types.FunctionType):
            return self._call_copy(variable, function, arguments, options)
        if isinstance(type(function).__call__, types.FunctionType):
            return self.capture(f"{variable}.__call__", "")(*arguments, **options)
        if hasattr(function, "cache_info"):
            return self.capture(f"{variable}.__wrapped__", "")(*arguments, **options)
        if isinstance(getattr(function, "__self__", None), dict) and function.__name__ in _VIEWS:
            self.pin(f"{variable}.__name__")
            return tuple(self.capture(f"tuple({variable}())", "value"))
        return _known.Untranslated(function)()

    def _call_copy(self, variable: str, function: Any, arguments: Any, options: Any) -> Any:
        code = self.pin(f"{variable}.__code__")
        if (function.__module__ or "").partition(".")[0] in ("numpy", "torch", "jax", "cupy"):
            _known.Untranslated(function)()
        if opcode.opmap["IS_OP"] in code.co_code[::2]:
            self.tests_bools |= any(isinstance(each, bool) for each in code.co_consts)
        held = [
            self.capture(f"{variable}.__closure__[{k}].cell_contents", name)
            for k, name in enumerate(code.co_freevars)
        ]
        cells, scope = tuple(map(types.CellType, held)), _Globals(self, variable)
        copy = types.FunctionType(code, scope, function.__name__, None, cells)
        if function.__defaults__:
            copy.__defaults__ = tuple(self.capture(f"{variable}.__defaults__", "default"))
        copy.__kwdefaults__ = {
            name: self.capture(f"{variable}.__kwdefaults__[{name!r}]", name)
            for name in function.__kwdefaults__ or ()
        }
        result = copy(*arguments, **options)
        if len(scope) > 1 or any(
            c.cell_contents is not h for c, h in zip(cells, held, strict=True)
        ):
            raise Refusal(f"{function.__name__} assigns to a global or nonlocal name")
        return result


def _import(name: str, *_rest: Any) -> Any:
    """An import inside a function."""
    if name not in (library.__name__ for library in _known.LIBRARIES):
        raise Refusal(f"{name} is imported inside the function; import it outside")
    return _known.from_library(sys.modules[name])


_BUILTINS = vars(builtins) | {"__import__": _import}


class _Globals(dict[str, Any]):
    def __init__(self, captures: Captures, function: str) -> None:
        super().__init__(__builtins__=_BUILTINS)
        self._captures = captures
        self._variable, self._real = captures.read(f"{function}.__globals__")

    def __missing__(self, name: str) -> Any:
        if name in self._real:
            return self._captures.capture(f"{self._variable}[{name!r}]", name)
        self._captures.assume(f"{name!r} not in {self._variable}")
        return _known.from_library(vars(builtins)[name])


class Captured(Number):
    """A number that the host knows. It becomes a binding when the device first needs it."""

    is_on_host = True

    def __init__(self, captures: Captures, variable: str, value: Any, label: str) -> None:
        self._captures, self._variable, self._value, self._label = captures, variable, value, label
        self.origin = ()

    @property
    def term(self) -> Term:
        item, is_weak = _terms.type_of(self._value)
        is_int = is_weak and item.kind in "iu"
        if is_int and not self._fits(item):
            raise Refusal(f"{self._label} is {self._value}, which 64 bits cannot hold")
        pack = _PACKERS[item.name] if is_weak else type(self._value).tobytes
        name = self._captures.bind(self._variable, self._label, _core.BINDING_SCALAR, item, pack)
        return Term(item, name, is_weak, fits=self._fits if is_int else None)

    def _fits(self, item: ItemType) -> bool:
        values = _terms.limits(item)
        fits = values.start <= self._value < values.stop
        self._captures.assume(
            f"{'not ' * (not fits)}{values.start} <= {self._variable} < {values.stop}"
        )
        return bool(fits)

    def on_host(self, real: Operation, operands: Sequence[Any]) -> Any:
        """None if Python raises, as it may on a path that these values do not take."""
        captures = self._captures
        names = (e._variable if isinstance(e, Captured) else captures.constant(e) for e in operands)
        try:
            return captures.capture(f"{captures.constant(real)}({', '.join(names)})", self._label)
        except (ArithmeticError, ValueError):
            return None

    def __bool__(self) -> bool:
        if self._captures.pins_branches:
            return bool(self._captures.pin(f"bool({self._variable})"))
        self._captures.has_host_branch = True
        return super().__bool__()

    def __index__(self) -> int:
        return operator.index(self._captures.pin(self._variable))

    def __hash__(self) -> int:
        return hash(self._captures.pin(self._variable))


class Holder:
    """Any other object: a function, a dict, a module, an instance. What it holds is captured."""

    _description = "an object from outside the function"
    _captures: Captures
    _variable: str
    _label: str
    __wrapped__: Any

    def __init__(self, captures: Captures, variable: str, value: Any, label: str) -> None:
        vars(self).update(_captures=captures, _variable=variable, _label=label, __wrapped__=value)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._captures.call(self._variable, self.__wrapped__, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name == "get" and isinstance(self.__wrapped__, dict):
            return lambda key, default=None: self[key] if key in self else default  # noqa: SIM401
        return self._captures.capture(f"getattr({self._variable}, {name!r})", name)

    def _key(self, key: Any) -> str:
        if isinstance(key, Captured):
            return key._variable
        if isinstance(key, Number):
            raise Refusal(f"an item indexes {self._label}, which is no array, list or tuple")
        return repr(key) if type(key) in (int, str) else self._captures.constant(key)

    def __getitem__(self, key: Any) -> Any:
        label = key if isinstance(key, str) else self._label
        return self._captures.capture(f"{self._variable}[{self._key(key)}]", label)

    def __contains__(self, key: Any) -> bool:
        if isinstance(key, Number):
            return key in tuple(self)
        return bool(self._captures.pin(f"{self._key(key)} in {self._variable}"))

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self.__wrapped__, Iterator):
            raise Refusal(f"{self._label} is an iterator, which can be read only once")
        yield from self._captures.capture(f"tuple({self._variable})", self._label)

    def __len__(self) -> int:
        return int(self._captures.pin(f"len({self._variable})"))

    def __bool__(self) -> bool:
        return bool(self._captures.pin(f"bool({self._variable})"))

    def __eq__(self, other: Any) -> bool:
        name = other._variable if isinstance(other, Holder) else self._key(other)
        return bool(self._captures.pin(f"{self._variable} == {name}"))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise Refusal(f"{self._label} is changed; only the items of an array can be written")

    __setattr__ = __setitem__
