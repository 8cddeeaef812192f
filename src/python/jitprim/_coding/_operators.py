"""The built-in operators, and the texts that name them."""

import functools
import re

from .. import _core
from .._errors import checked_text
from .._operands import Code, Source

OPERATORS: dict[str, object] = {
    name: _core.builtin_operator(name)
    for name in ("sum", "product", "min", "max", "and", "or", "xor")
}
_SPELLINGS = {"sum": r"a\s*\+\s*b", "product": r"a\s*\*\s*b"}
_NAMES = {operator: name for name, operator in OPERATORS.items()}
BUILT_IN = tuple(OPERATORS.values())


@functools.lru_cache(maxsize=1024)
def built_in(text: str) -> object:
    """The operator; False for code; None for a lone word or symbol that names none."""
    checked_text(text, "code")
    tidy = text.strip().rstrip(";").rstrip()
    for name, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, tidy):
            return OPERATORS[name]
    is_lone = re.fullmatch(r"(?!(a|b|true|false)$)([A-Za-z_]\w*|[-+*/&|^<>]+)", tidy)
    return OPERATORS.get(tidy.lower(), None if is_lone else False)


def plain_text(source: Source | None) -> str | None:
    """The text of an operator that could be a built-in one."""
    if isinstance(source, Code) and not (source.preamble or source.bindings):
        source = source.text
    return source if isinstance(source, str) else None


def built_in_name(source: Source | None) -> str:
    """Of the built-in operator that a text names or spells; else empty."""
    text = plain_text(source)
    return "" if text is None else _NAMES.get(built_in(text), "")
