"""A keyword that a call's code names is a binding, even if a later release made it an option."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from .._operands import Code, Source

# Those that functions which take bindings have gained since release 0.1.
LATER_OPTIONS = frozenset({"axis", "comm", "keepdims", "reverse"})


def _names(code: Code, name: str) -> bool:
    if name in code.bindings:
        return False
    if isinstance(code.text, str):
        return bool(re.search(rf"(?<![\w.]){name}\b", code.text))
    try:
        return name in inspect.signature(code.text).parameters
    except ValueError:
        return False


def _may_name(value: Any, later: set[str]) -> bool:
    if isinstance(value, str):
        return any(name in value for name in later)
    return isinstance(value, Code) or (callable(value) and not isinstance(value, type))


def bind_later_options(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The same call, with each such keyword moved into the code that names it."""
    later = keywords.keys() & LATER_OPTIONS
    if not (later and any(_may_name(each, later) for each in (*args, *keywords.values()))):
        return args, keywords
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    given = dict(zip(positional, args, strict=False)) | keywords
    taken: set[str] = set()
    for parameter, source in given.items():
        is_code = function.__annotations__.get(parameter) in (Source, Source | None)
        if is_code and _may_name(source, later):
            code = source if isinstance(source, Code) else Code(source)
            if own := {name: keywords[name] for name in later if _names(code, name)}:
                given[parameter] = code.with_bindings(own)
                taken |= own.keys()
    leading = tuple(given[name] for name in positional[: len(args)])
    rest = {name: given[name] for name in keywords if name not in taken}
    return (*leading, *args[len(leading) :]), rest
