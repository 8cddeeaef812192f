"""Translates a Python function to C++, by running it on proxies. It needs no source."""

import dataclasses
import functools
import inspect
import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core, _types
from .._coding._functions import (
    BODIES,
    EQUAL,
    FOLD,
    LESS,
    PREDICATE,
    Function,
    Role,
    Translation,
    TranslationError,
)
from .._coding._syntax import member_name
from .._errors import check_names
from .._types import BOOL, I64, ItemType
from . import _arithmetic, _known, _paths, _results, _terms
from ._captures import Captures
from ._paths import Block, Refusal
from ._proxies import Number, is_number, proxy, term_of

_BUILT_IN = {
    np.add: ("sum", "biufc"),
    np.multiply: ("product", "biufc"),
    np.minimum: ("min", "iuf"),
    np.maximum: ("max", "iuf"),
    np.bitwise_and: ("and", "biu"),
    np.bitwise_or: ("or", "biu"),
    np.bitwise_xor: ("xor", "biu"),
}
Parameter = inspect.Parameter


def _parameters_of(function: Function, usual: int) -> list[Parameter]:
    """A function that takes any number of arguments, as max does, gets the usual number."""
    if isinstance(function, np.ufunc):
        usual, found = function.nin, None
    else:
        try:
            found = list(inspect.signature(function).parameters.values())
        except ValueError:
            found = None
    if found is None or (found and found[0].kind is Parameter.VAR_POSITIONAL):
        return [Parameter(f"_{k}", Parameter.POSITIONAL_ONLY) for k in range(usual)]
    return found


def _is_required(parameter: Parameter) -> bool:
    return (
        parameter.kind <= Parameter.POSITIONAL_OR_KEYWORD and parameter.default is Parameter.empty
    )


def _key_less(a: Any, b: Any) -> Any:
    """NaN and NaT go last, as in the built-in order."""
    if is_number(a) and is_number(b):
        return (a < b) | ((b != b) & (a == a)) if term_of(a).item.kind in "fmM" else a < b
    for p, q in zip(a, b, strict=True):
        if _key_less(p, q):
            return True
        if _key_less(q, p):
            break
    return False


class _Tracer:
    def __init__(
        self, function: Function, given: dict[str, Any], role: Role, captures: Captures
    ) -> None:
        self.role, self.captures = role, captures
        usual = 2 if role in (LESS, EQUAL) else max(role.fewest, 1)
        self._declared = _parameters_of(function, usual)
        self.keywords = frozenset(each.name for each in self._declared if each.name in given)
        self.free = [p.name for p in self._declared if _is_required(p) and p.name not in given]
        count = len(self.free)
        if not role.fewest <= count <= len(role.parameters):
            raise Refusal(
                f"it takes ({', '.join(self.free)}), but {role.description} is given "
                f"({', '.join(role.parameters)})"
            )
        self._is_key = role in (LESS, EQUAL) and count == 1
        self.parameters = role.parameters if self._is_key else role.parameters[:count]
        if role in BODIES.values() and count == 1:
            self.parameters = ("i",)

    def _call(self, *items: Any) -> Any:
        capture, rest = self.captures.capture, iter(items)
        named = {name: capture(f"given[{name!r}]", name) for name in sorted(self.keywords)}
        required = (each.name for each in self._declared if _is_required(each))
        arguments = [named.pop(name) if name in named else next(rest) for name in required]
        return capture("f", "the function")(*arguments, **named)

    def _run(self, *items: Any) -> Any:
        if self._is_key:
            a, b = map(self._call, items)
            return _key_less(a, b) if self.role is LESS else a == b
        return self._call(*items)

    def trace(self, seen: Sequence[ItemType]) -> Block:
        """The parameters past those that `seen` covers are positions."""
        types = [*seen, *[I64] * len(self.parameters)]
        pairs = list(zip(types, self.parameters, strict=False))
        return _paths.explore(lambda: self._run(*(proxy(item, name) for item, name in pairs)))

    def finish(self, tree: Block, item: ItemType, gives: ItemType) -> Translation:
        if self.role.is_statement:
            lines = tree.render(lambda _: ["return;"])
        else:
            lines = tree.render(functools.partial(_results.returning, gives))
        text = "{\n" + "".join(f"    {line}\n" for line in lines) + "}"
        bindings = tuple(self.captures.bindings.values())
        check_names(len(bindings), "captured values and lengths")
        preamble = _arithmetic.HELPERS if "jp_py::" in text else ""
        read = self.captures.reader()
        return Translation(
            text, preamble, bindings, read, self.parameters, self.keywords, item, gives, ""
        )


def _built_in(tree: Block, item: ItemType) -> str:
    """The built-in operator that gives the same, which has an identity and is faster."""
    if tree.arms or not isinstance(tree.result, Number) or not tree.result.origin:
        return ""
    ufunc, *operands = tree.result.origin
    name, kinds = _BUILT_IN.get(ufunc, ("", ""))
    is_plain = sorted(term_of(each).text for each in operands) == ["a", "b"]
    return name if is_plain and item.kind in kinds else ""


def _fold(
    tracer: _Tracer, seen: Sequence[ItemType], gives: ItemType | None, acc: ItemType | None
) -> Translation:
    """The accumulator widens until it holds what the operator gives."""
    wide = functools.reduce(_types.joined, [*seen, gives or seen[0]])
    tree = tracer.trace((wide, wide))
    if name := _built_in(tree, wide):
        return dataclasses.replace(tracer.finish(tree, wide, wide), built_in=name)
    while wide.kind != "V":
        terms = [_terms.Term(wide, ""), *map(_results.number, tree.results())]
        if (wider := _terms.common_type(terms)) is wide:
            break
        wide, tree = wider, tracer.trace((wider, wider))
    acc = acc or _types.accumulator(wide)
    if acc.size == 16 and acc.kind in "iu":
        raise Refusal("NumPy has no integers of 128 bits; write the operator as a string")
    return tracer.finish(tree if acc is wide else tracer.trace((acc, acc)), gives or wide, acc)


def _check_comparator(tree: Block) -> None:
    """A three-way one is true both ways. `and` and `or` may leave a number on some paths."""
    terms = [_results.number(result) for result in tree.results()]
    if all(term.item is not BOOL for term in terms) and {t.constant for t in terms} - {0, 1}:
        raise Refusal(
            "it gives a number, but a comparator says whether a goes first, as a < b does"
        )


def _plain(tracer: _Tracer, seen: Sequence[ItemType], gives: ItemType | None) -> Translation:
    tree = tracer.trace(seen)
    if tracer.role is LESS:
        _check_comparator(tree)
    if tracer.role in (PREDICATE, LESS, EQUAL) or tracer.role.is_statement:
        gives = BOOL
    item = gives or _results.type_of(list(tree.results()))
    translation = tracer.finish(tree, item, item)
    if len(set(seen)) == 1 and item is seen[0]:
        translation.built_in = _built_in(tree, item)
    return translation


def _error(function: Function, failure: BaseException) -> TranslationError:
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = traceback.extract_tb(failure.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(package)]
    if not theirs and (code := getattr(function, "__code__", None)):
        theirs = [traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)]
    cause = str(failure) if isinstance(failure, Refusal) else f"it raises {failure!r}"
    where = "".join(traceback.format_list(theirs[-3:]))
    return TranslationError(
        f"cannot translate {_known.name_of(function)}: {cause}\n{where}".strip()
    )


def _attempts(
    function: Function,
    given: dict[str, Any],
    role: Role,
    work: Callable[[_Tracer], Translation],
) -> Translation:
    """Captured values are left free to change, unless the function then has no translation."""
    pins_branches = pins_bools = False
    while True:
        captures = Captures(function, given, role.is_statement, pins_branches, pins_bools)
        try:
            translation = work(_Tracer(function, given, role, captures))
            if pins_bools or not captures.tests_bools:
                return translation
            pins_bools = True
        except (Refusal, Exception) as failure:
            if pins_branches or not captures.has_host_branch:
                if isinstance(failure, Refusal):
                    raise _error(function, failure) from None
                raise _error(function, failure) from failure
            pins_branches = True
        finally:
            captures.close()


def translate(
    function: Function,
    given: dict[str, Any],
    role: Role,
    seen: tuple[ItemType, ...],
    gives: ItemType | None,
    acc: ItemType | None,
) -> Translation:
    if role is FOLD:
        return _attempts(function, given, role, lambda tracer: _fold(tracer, seen, gives, acc))
    return _attempts(function, given, role, lambda tracer: _plain(tracer, seen, gives))


def show(function: Function, given: dict[str, Any], seen: tuple[ItemType, ...]) -> str:
    """A whole C++ function, with the bindings as further parameters."""
    declared = [p.name for p in _parameters_of(function, len(seen)) if p.name not in given]
    if len(declared) < len(seen):
        raise TypeError(f"{len(seen)} dtypes are given, but the function takes {len(declared)}")
    names = tuple(member_name(name) for name in declared[: len(seen)])

    def work(tracer: _Tracer) -> Translation:
        tracer.captures.may_write = True
        tree = tracer.trace(seen)
        if all(result is None for result in tree.results()):
            tracer.role = dataclasses.replace(tracer.role, is_statement=True)
        translation = _plain(tracer, seen, None)
        result = "void" if tracer.role.is_statement else translation.item.spelling
        parameters = [f"{item.spelling} {name}" for item, name in zip(seen, names, strict=True)]
        for each in translation.bindings:
            pointer = "*" * (each.kind == _core.BINDING_TABLE)
            parameters.append(f"{each.item.spelling} {pointer}{each.name}")
        translation.text = f"{result} f({', '.join(parameters)}) {translation.text}"
        return translation

    translation = _attempts(function, given, Role("with these dtypes it", names, len(names)), work)
    return translation.preamble + translation.text
