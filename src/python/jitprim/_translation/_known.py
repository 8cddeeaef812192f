"""The functions of Python, math and NumPy that can be translated, and what stands for each."""

import builtins
import functools
import math
import operator
import types
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._types import BOOL, BUILTINS, C128, F64, TIMES, ItemType
from . import _arithmetic, _terms
from ._paths import Refusal
from ._proxies import Number, Operation, Record, call_ufunc, evaluate, is_number, term_of, where
from ._tables import Table
from ._terms import Term, cast


def _real(value: Any) -> Term:
    """An argument of math's. A float keeps its type, and an integer becomes a Python float."""
    term = term_of(value)
    if term.item.kind == "c":
        raise Refusal("a complex number is used as a real one")
    return term if term.item.kind == "f" else _arithmetic.convert(term, F64, is_weak=True)


def _of_reals(ufunc: np.ufunc) -> Operation:
    return lambda *values: Number(_arithmetic.apply_operator(ufunc, [*map(_real, values)]))


def _test(ufunc: np.ufunc) -> Operation:
    return lambda value: Number(_arithmetic.apply(ufunc, [_real(value)])._replace(is_weak=True))


def _special(name: str) -> Operation:
    def traced(value: Any) -> Number:
        term = _real(value)
        call = f"{name}({_arithmetic.operand(term, term.item)})"
        return Number(_terms.define(term.item, call, term.is_weak))

    return traced


def _int(value: Any) -> Number:
    return Number(_arithmetic.to_int(term_of(value)))


def _rounding(ufunc: np.ufunc) -> Operation:
    return lambda x: _int(call_ufunc(ufunc, x) if term_of(x).item.kind == "f" else x)


def _of_ints(ufunc: np.ufunc) -> Operation:
    def pair(a: Any, b: Any) -> Number:
        if any(term_of(each).item.kind not in "biu" for each in (a, b)):
            raise Refusal(f"math.{ufunc.__name__} takes integers")
        return Number(_arithmetic.apply_operator(ufunc, [_int(a).term, _int(b).term]))

    return lambda *values: functools.reduce(pair, values)


def _log(value: Any, base: Any = None) -> Any:
    log = _of_reals(np.log)
    return log(value) if base is None else log(value) / evaluate(math.log, log, base)


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    a, b = (Number(_arithmetic.convert(term_of(each), F64, is_weak=True)) for each in (a, b))
    gap = abs(a - b)
    is_near = (gap <= rel_tol * _max(abs(a), abs(b))) | (gap <= abs_tol)
    return (a == b) | (is_near & (gap < math.inf))


def _numpy_isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (abs(a - b) <= atol + rtol * abs(b)) & call_ufunc(np.isfinite, b) | (a == b)


def _only_on_host(name: str) -> Operation:
    def refuse(*_values: Any) -> NoReturn:
        raise Refusal(f"math.{name} of an item has no translation")

    return refuse


def _complex(real: Any, imag: Any = None) -> Number:
    if imag is None:
        return Number(_arithmetic.convert(term_of(real), C128, is_weak=True))
    parts = ", ".join(cast(_real(part), F64) for part in (real, imag))
    return Number(_terms.define(C128, f"jp_c128({parts})", is_weak=True))


def _extreme(beats: Operation, ufunc: np.ufunc) -> Operation:
    """Python's min or max, with no branch between numbers."""

    def better(best: Any, other: Any, key: Any) -> Any:
        wins = beats(key(other), key(best)) if key else beats(other, best)
        if not (isinstance(wins, Number) and is_number(best) and is_number(other)):
            return other if wins else best
        return Number(where(wins, other, best).term, () if key else (ufunc, best, other))

    def extreme(*values: Any, key: Any = None) -> Any:
        choices = values if len(values) > 1 else values[0]
        return functools.reduce(functools.partial(better, key=key), choices)

    return extreme


_min, _max = _extreme(operator.lt, np.minimum), _extreme(operator.gt, np.maximum)


def _on_numbers(real: Operation, traced: Operation) -> Operation:
    """min and max also take a sequence, structs, and a key."""

    def stand_in(*values: Any, **options: Any) -> Any:
        if options or not all(map(is_number, values)):
            return traced(*values, **options)
        return evaluate(real, traced, *values)

    return stand_in


def _clip(
    value: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    item = _terms.common_type([term_of(each) for each in (value, low, high) if each is not None])
    value = Number(_arithmetic.convert(term_of(value), item))
    value = value if low is None else call_ufunc(np.maximum, value, low)
    return value if high is None else call_ufunc(np.minimum, value, high)


def _where_on_host(condition: Any, chosen: Any, other: Any) -> Any:
    return np.where(condition, chosen, other)[()]


def _where(condition: Any, chosen: Any, other: Any) -> Any:
    found = where(Number(term_of(condition)), chosen, other)
    return Number(found.term._replace(is_weak=False)) if isinstance(found, Number) else found


def _len(value: Any) -> Any:
    return value.shape[0] if isinstance(value, Table) else len(value)


def _class_of(value: Any) -> type:
    if isinstance(value, Number):
        item, _, is_weak = value.term[:3]
        if is_weak:
            return {"b": bool, "f": float, "c": complex}.get(item.kind, int)
        return value.dtype.type
    if isinstance(value, Record | Table):
        return np.void if isinstance(value, Record) else np.ndarray
    return type(getattr(value, "__wrapped__", value))


def _isinstance(value: Any, classes: Any) -> bool:
    listed = classes if isinstance(classes, tuple) else (classes,)
    real: Any = tuple(getattr(each, "__wrapped__", each) for each in listed)
    return issubclass(_class_of(value), real)


class _Conversion:
    """A number type. It converts, and NumPy takes it for its dtype."""

    def __init__(self, real: type, traced: Operation) -> None:
        self.__wrapped__, self.dtype, self._traced = real, np.dtype(real), traced

    def __call__(self, *values: Any) -> Any:
        return evaluate(self.__wrapped__, self._traced, *values)


class _Ufunc:
    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc

    def __call__(self, *operands: Any, **options: Any) -> Any:
        return call_ufunc(self._ufunc, *operands, **options)

    def at(self, table: Any, index: Any, value: Any) -> None:
        if self._ufunc is not np.add or not isinstance(table, Table):
            raise Refusal("only np.add has `at`, for an array from outside the function")
        table.add_at(index, value)

    def __getattr__(self, name: str) -> NoReturn:
        raise Refusal(f"np.{self._ufunc.__name__}.{name} has no translation")


_SAME_IN_NUMPY = """sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh fabs fmod
    copysign degrees radians"""
_MATH: dict[str, Operation] = {
    **{name: _of_reals(getattr(np, name)) for name in _SAME_IN_NUMPY.split()},
    **{
        f"a{name}": _of_reals(getattr(np, f"arc{name}"))
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")
    },
    **{name: _test(getattr(np, name)) for name in ("isnan", "isinf", "isfinite")},
    **{name: _rounding(getattr(np, name)) for name in ("floor", "ceil", "trunc")},
    **{name: _special(name) for name in ("erf", "erfc", "lgamma")},
    **{name: _only_on_host(name) for name in ("factorial", "comb", "perm", "isqrt", "ldexp")},
    "gamma": _special("tgamma"),
    "pow": _of_reals(np.power),
    "hypot": lambda *sides: functools.reduce(_of_reals(np.hypot), sides, 0.0),
    "gcd": _of_ints(np.gcd),
    "lcm": _of_ints(np.lcm),
    "log": _log,
    "isclose": _isclose,
}
_OF_NUMBERS: dict[Any, Operation] = {
    **{getattr(math, name): traced for name, traced in _MATH.items() if hasattr(math, name)},
    np.clip: _clip,
    np.isclose: _numpy_isclose,
    np.real: lambda x: x.real,
    np.imag: lambda x: x.imag,
    np.angle: lambda x: call_ufunc(np.arctan2, x.imag, x.real),
    **dict.fromkeys((np.round, np.around), lambda x, decimals=0: round(x, decimals)),
}
_STAND_INS: dict[Any, Any] = {
    **{real: functools.partial(evaluate, real, traced) for real, traced in _OF_NUMBERS.items()},
    bool: _Conversion(bool, lambda x: Number(_arithmetic.convert(term_of(x), BOOL, is_weak=True))),
    int: _Conversion(int, _int),
    float: _Conversion(float, lambda x: Number(_arithmetic.convert(_real(x), F64, is_weak=True))),
    complex: _Conversion(complex, _complex),
    np.where: functools.partial(evaluate, _where_on_host, _where),
    min: _on_numbers(min, _min),
    max: _on_numbers(max, _max),
    len: _len,
    isinstance: _isinstance,
    type: lambda value: stand_in(_class_of(value)),
}
# These only compute with their arguments' own operators, so they can be given proxies.
_PLAIN = """abs all any dict divmod enumerate filter getattr iter list map next pow range reversed
    round slice sorted str sum tuple zip"""
_STAND_INS |= {getattr(builtins, name): getattr(builtins, name) for name in _PLAIN.split()}
_STAND_INS |= {f: f for f in (functools.reduce, functools.partial, math.prod, np.dot, np.dtype)}
_STAND_INS |= {f: (lambda dtype, f=f: f(np.dtype(dtype))) for f in (np.iinfo, np.finfo)}
_PLAIN_MODULES = ("operator", "_operator", "itertools")
LIBRARIES = (math, np, operator)


def _conversion(item: ItemType) -> _Conversion:
    real: Any = np.dtype(item.name).type
    return _Conversion(real, lambda x: Number(_arithmetic.convert(term_of(x), item)))


_STAND_INS |= {
    item.dtype.type: _conversion(item) for item in BUILTINS.values() if item.dtype is not None
}


def _constant_time(kind: Any, *arguments: Any) -> Any:
    if any(isinstance(each, Number) for each in arguments):
        raise Refusal(f"np.{kind.__name__}() takes only constants here; make it outside")
    return kind(*arguments)


def stand_in(function: Any) -> Callable[..., Any] | None:
    """What a traced function calls in its place, if it is one of those known."""
    if isinstance(function, np.ufunc):
        return _Ufunc(function)
    if any(function is kind for kind in TIMES):
        return functools.partial(_constant_time, function)
    is_class = isinstance(function, type)
    if is_class and (issubclass(function, BaseException) or hasattr(function, "_fields")):
        return function  # type: ignore[no-any-return]
    if getattr(function, "__module__", None) in _PLAIN_MODULES:
        return function  # type: ignore[no-any-return]
    return next((found for real, found in _STAND_INS.items() if real is function), None)


class Untranslated:
    """Any other function that is not written in Python. Only a call of it is an error."""

    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function

    def __call__(self, *_arguments: Any, **_options: Any) -> NoReturn:
        raise Refusal(f"{name_of(self.__wrapped__)}() has no translation")

    def __getattr__(self, name: str) -> Any:
        return from_library(getattr(self.__wrapped__, name))


def name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


class _Library:
    def __init__(self, module: types.ModuleType) -> None:
        self.__wrapped__ = module

    def __getattr__(self, name: str) -> Any:
        return from_library(getattr(self.__wrapped__, name))


def from_library(value: Any) -> Any:
    """A built-in name or a member of one of LIBRARIES, which are taken never to change."""
    if isinstance(value, types.ModuleType):
        return _Library(value)
    return (stand_in(value) or Untranslated(value)) if callable(value) else value
