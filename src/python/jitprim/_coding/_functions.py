"""Python functions as code: their translations, which are kept, and their values at each call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _core, _types
from .._errors import checked_text
from .._types import ItemType

Function = Callable[..., Any]
Reader = Callable[[Function, dict[str, Any]], list[Any] | None]

MAX_KEPT, MAX_VARIANTS = 1024, 32


class TranslationError(TypeError):
    """A function does something that has no translation. The message shows its line."""


@dataclass(frozen=True, eq=False)
class Role:
    """The place of a piece of code. A function takes at least `fewest` of its parameters."""

    description: str
    parameters: tuple[str, ...]
    fewest: int
    is_statement: bool = False


FOLD = Role("an operator", ("a", "b"), 2)
OPERATOR = Role("an operator", ("a", "b"), 2)
LESS = Role("a comparator", ("a", "b"), 1)  # with one parameter it gives a key
EQUAL = Role("an equality", ("a", "b"), 1)
PREDICATE = Role("a predicate", ("x", "i"), 1)
MAP = Role("a transform", ("x", "i"), 1)
INPUT = Role("a computed input", ("i", "segment"), 0)
OUTPUT = Role("a computed output", ("v", "i"), 1, is_statement=True)
BODIES = {
    rank: Role("a body", tuple(f"i{k}" for k in range(rank)), 0, is_statement=True)
    for rank in range(1, 5)
}


class Binding(NamedTuple):
    name: str  # in code
    label: str  # in Python
    kind: int
    item: ItemType
    pack: Any  # gives a scalar's bytes
    is_written: bool


@dataclass(eq=False)
class Translation:
    text: str
    preamble: str
    bindings: tuple[Binding, ...]
    read: Reader
    parameters: tuple[str, ...]  # those of its role that the function takes
    keywords: frozenset[str]  # those of the call that it takes
    item: ItemType  # of the primitive's result
    acc: ItemType  # of a fold
    built_in: str  # the operator that it is, if any

    def __post_init__(self) -> None:
        checked_text(self.text, "the function's code")
        self.packers = tuple(binding.pack for binding in self.bindings)

    def read_code(self, code: Any, given: dict[str, Any]) -> list[Any] | None:
        """As `read`, for a Code that holds the function."""
        return self.read(code.text, given | code.bindings)


class Bound(NamedTuple):
    translation: Translation
    values: list[Any]  # of its bindings, for this call
    source: Any  # the function, or the Code that holds it


_kept: dict[tuple[Any, ...], tuple[Translation, ...]] = {}


def bind(
    function: Function,
    given: dict[str, Any],
    role: Role,
    seen: tuple[ItemType, ...],
    gives: ItemType | None = None,
    acc: ItemType | None = None,
) -> Bound:
    """Translates the function, unless an earlier translation holds for what it captures now.

    `given` are keywords that it may take, and `seen` the types of its parameters that are items.
    """
    family = getattr(function, "__code__", None) or getattr(function, "__name__", type(function))
    key = (family, role, seen, gives, acc, *given)
    variants = _kept.get(key, ())
    for translation in variants:
        values = translation.read(function, given)
        if values is not None:
            return Bound(translation, values, function)
    from .._translation._translate import translate  # most programs never need it

    translation = translate(function, given, role, seen, gives, acc)
    if len(_kept) >= MAX_KEPT:
        _kept.clear()
    _kept[key] = (translation, *variants[: MAX_VARIANTS - 1])
    values = translation.read(function, given)
    if values is None:
        raise TranslationError("what the function captures changes each time that it is read")
    return Bound(translation, values, function)


def arrays_of(bound: Bound, wanted: Callable[[Binding], bool]) -> list[Any]:
    pairs = zip(bound[0].bindings, bound[1], strict=True)
    return [
        value
        for binding, value in pairs
        if binding.kind != _core.BINDING_SCALAR and wanted(binding)
    ]


def source(function: Function, /, *dtypes: Any, **bindings: Any) -> str:
    """The C++ that the function becomes, for arguments of those dtypes."""
    if not callable(function):
        raise TypeError(f"source needs a function, not {type(function).__name__}")
    from .._translation._translate import show

    return show(function, bindings, tuple(_types.of_dtype(each, "dtype") for each in dtypes))
