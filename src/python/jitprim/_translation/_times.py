"""Operations on datetime64 and timedelta64, with NumPy's units and its rules for NaT."""

from collections.abc import Sequence

import numpy as np

from .._coding._fieldwise import NAT, unless_nat
from .._types import BOOL
from . import _terms
from ._paths import Refusal
from ._terms import Term, cast, define

_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
}
_ARITHMETIC = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "minimum": "{0} < {1} ? {0} : {1}",
    "maximum": "{0} > {1} ? {0} : {1}",
}


def apply(ufunc: np.ufunc, terms: Sequence[Term]) -> Term:
    name = ufunc.__name__
    if name == "isnat":
        return define(BOOL, f"{cast(terms[0], terms[0].item)} == {NAT}")
    if name == "not_equal":
        return define(BOOL, "!" + apply(np.equal, terms).text)
    if name not in _COMPARISONS and name not in _ARITHMETIC:
        raise Refusal(f"np.{name} of times has no translation; astype(np.int64) gives their units")
    *items, result = _terms.signature(ufunc, terms)
    a, b = (define(item, cast(term, item)).text for term, item in zip(terms, items, strict=True))
    if name in _COMPARISONS:
        return define(BOOL, f"{a} != {NAT} && {b} != {NAT} && {a} {_COMPARISONS[name]} {b}")
    return define(result, unless_nat(_ARITHMETIC[name].format(a, b), a, b))
