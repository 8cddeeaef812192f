"""NumPy's ufuncs in C++: integers wrap, // and % round down, and nothing traps."""

import math
import operator
from collections.abc import Sequence

import numpy as np

from .._types import BOOL, F32, I64, U64, ItemType
from . import _terms
from ._paths import Refusal
from ._terms import Term, cast, define, literal

# All functions of a call share one scope, in which equal preambles count once.
HELPERS = """\
namespace jp_py {
template <class N> N floor_divide(N a, N b) {
    if (b == 0) return 0;
    if (b < 0 && b == N(-1)) return N(0 - uint64_t(a));
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
template <class N> N truncated_remainder(N a, N b) {
    return b == 0 || (b < 0 && b == N(-1)) ? 0 : a % b;
}
template <class N> N remainder(N a, N b) {
    N rest = truncated_remainder(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
template <class F> F float_remainder(F a, F b) {
    F rest = fmod(a, b);
    return rest == 0 ? copysign(F(0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
}
template <class F> F float_floor_divide(F a, F b) {
    if (b == 0) return a / b;
    F rest = fmod(a, b), exact = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) exact -= 1;
    if (exact == 0) return copysign(F(0), a / b);
    return floor(exact) + F(exact - floor(exact) > F(0.5));
}
template <class U, class N> U power(U base, N exponent) {
    if (exponent < 0 && base != 1 && base != U(-1)) return 0;
    U result = 1;
    for (U bits = exponent; bits; bits >>= 1, base *= base)
        if (bits & 1) result *= base;
    return result;
}
template <class U, class N> U magnitude(N a) { return a < 0 ? 0 - U(a) : U(a); }
template <class U, class N> U gcd(N a, N b) {
    U p = magnitude<U>(a), q = magnitude<U>(b);
    while (q) { U rest = p % q; p = q; q = rest; }
    return p;
}
template <class U, class N> U lcm(N a, N b) {
    return a == 0 ? 0 : magnitude<U>(a) / gcd<U>(a, b) * magnitude<U>(b);
}
template <class F> F logaddexp(F a, F b) {
    if (a == b) return a + F(M_LN2);
    return a > b ? a + log1p(exp(b - a)) : b + log1p(exp(a - b));
}
// A position counted as Python does, or -1 if it is outside.
template <class N> int64_t position(N k, int64_t length) {
    uint64_t from_start = uint64_t(k) + (k < 0 ? length : 0);
    return from_start < uint64_t(length) ? int64_t(from_start) : -1;
}
}
"""

_COMPARISONS = {
    "less": ("<", operator.lt),
    "less_equal": ("<=", operator.le),
    "greater": (">", operator.gt),
    "greater_equal": (">=", operator.ge),
    "equal": ("==", operator.eq),
    "not_equal": ("!=", operator.ne),
}
_LOGIC = {
    "logical_and": "{0} && {1}",
    "logical_or": "{0} || {1}",
    "logical_xor": "{0} != {1}",
    "logical_not": "!{0}",
}

# In these {T} is the operands' type, and {U} an unsigned one in which they wrap.
_INTEGER = {
    "add": "{U}({0}) + {U}({1})",
    "subtract": "{U}({0}) - {U}({1})",
    "multiply": "{U}({0}) * {U}({1})",
    "square": "{U}({0}) * {U}({0})",
    "negative": "0 - {U}({0})",
    "absolute": "jp_py::magnitude<{U}>({0})",
    "sign": "({0} > 0) - ({0} < 0)",
    "floor_divide": "jp_py::floor_divide<{T}>({0}, {1})",
    "remainder": "jp_py::remainder<{T}>({0}, {1})",
    "fmod": "jp_py::truncated_remainder<{T}>({0}, {1})",
    "power": "jp_py::power<{U}, {T}>({0}, {1})",
    "gcd": "jp_py::gcd<{U}, {T}>({0}, {1})",
    "lcm": "jp_py::lcm<{U}, {T}>({0}, {1})",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "invert": "~{0}",
    "left_shift": "{U}({1}) < {bits} ? {U}({0}) << ({1} & {last}) : 0",
    "right_shift": "{U}({1}) < {bits} ? {0} >> ({1} & {last}) : -({0} < 0)",
    "bitwise_count": "__popcll(jp_py::magnitude<{U}>({0}))",
    **dict.fromkeys(("minimum", "fmin"), "{1} < {0} ? {1} : {0}"),
    **dict.fromkeys(("maximum", "fmax"), "{1} > {0} ? {1} : {0}"),
    **dict.fromkeys(("positive", "conjugate", "floor", "ceil", "trunc"), "{0}"),
    **dict.fromkeys(("isnan", "isinf"), "false"),
    "isfinite": "true",
}
_BOOL = _INTEGER | {"add": "{0} | {1}", "multiply": "{0} & {1}", "invert": "!{0}"}
_FIELD = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "square": "{0} * {0}",
    "reciprocal": "{T}(1) / {0}",
    "negative": "-{0}",
    "positive": "{0}",
}
_UNARY = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil
    trunc rint fabs isnan isinf isfinite signbit"""
_FLOAT = {
    **_FIELD,
    **{name: name + "({0})" for name in _UNARY.split()},
    **{f"arc{name}{h}": f"a{name}{h}({{0}})" for name in ("sin", "cos", "tan") for h in ("", "h")},
    **{name: name + "({0}, {1})" for name in ("hypot", "copysign", "fmod", "fmin", "fmax")},
    **dict.fromkeys(("power", "float_power"), "pow({0}, {1})"),
    **dict.fromkeys(("degrees", "rad2deg"), "{0} * ({T}(180) / {T}(M_PI))"),
    **dict.fromkeys(("radians", "deg2rad"), "{0} * ({T}(M_PI) / {T}(180))"),
    "arctan2": "atan2({0}, {1})",
    "absolute": "fabs({0})",
    "conjugate": "{0}",
    "sign": "{0} != {0} ? {0} : {T}(({0} > 0) - ({0} < 0))",
    "heaviside": "{0} != {0} ? {0} : {0} == 0 ? {1} : {T}({0} > 0)",
    "floor_divide": "jp_py::float_floor_divide({0}, {1})",
    "remainder": "jp_py::float_remainder({0}, {1})",
    "logaddexp": "jp_py::logaddexp({0}, {1})",
    "minimum": "{0} <= {1} || {0} != {0} ? {0} : {1}",
    "maximum": "{0} >= {1} || {0} != {0} ? {0} : {1}",
}
_COMPLEX = {
    **_FIELD,
    "absolute": "hypot({0}.re, {0}.im)",
    "conjugate": "{T}({0}.re, -{0}.im)",
    "exp": "{T}(exp({0}.re) * cos({0}.im), exp({0}.re) * sin({0}.im))",
    "log": "{T}(log(hypot({0}.re, {0}.im)), atan2({0}.im, {0}.re))",
    "isnan": "isnan({0}.re) || isnan({0}.im)",
    "isinf": "isinf({0}.re) || isinf({0}.im)",
    "isfinite": "isfinite({0}.re) && isfinite({0}.im)",
}
_BY_KIND = {"b": _BOOL, "i": _INTEGER, "u": _INTEGER, "f": _FLOAT, "c": _COMPLEX}


def _is_half(item: ItemType) -> bool:
    return item.kind == "f" and item.size == 2


def operand(term: Term, item: ItemType) -> str:
    """The term as that type, and then as a float if that has 16 bits, as NumPy computes."""
    return f"float({cast(term, item)})" if _is_half(item) else cast(term, item)


def _exact_operands(terms: Sequence[Term]) -> list[str]:
    """Two integers, in a type that holds both."""
    for one, other in (terms, terms[::-1]):
        is_literal = other.constant is not None and one.item is not BOOL
        if is_literal and other.fits and other.fits(one.item):
            return [cast(term, one.item) for term in terms]
    item = _terms.common_type([Term(term.item, "") for term in terms])
    if item.kind == "f":
        return [f"__int128({cast(term, term.item)})" for term in terms]
    return [cast(term, item) for term in terms]


def _compare(ufunc: np.ufunc, terms: Sequence[Term]) -> str:
    symbol, holds = _COMPARISONS[ufunc.__name__]
    if all(term.item.kind in "biu" for term in terms):
        values = [int(term.constant or 0) for term in terms]
        if not all(-(2**63) <= value < 2**64 for value in values):
            return cast(literal(holds(*values)), BOOL)
        return f" {symbol} ".join(_exact_operands(terms))
    item = _terms.signature(ufunc, terms)[0]
    if item.kind == "c" and symbol not in ("==", "!="):
        raise Refusal("complex numbers have no order; compare abs(), .real or .imag")
    return f" {symbol} ".join(operand(term, item) for term in terms)


def _whole_power(base: Term, exponent: int) -> Term:
    if exponent < 0:
        return apply(np.divide, [literal(1), _whole_power(base, -exponent)])
    if exponent < 2:
        return base if exponent else define(base.item, cast(literal(1), base.item))
    square = _whole_power(apply(np.square, [base]), exponent // 2)
    return apply(np.multiply, [square, base]) if exponent % 2 else square


def _special_power(terms: Sequence[Term], item: ItemType) -> Term | None:
    exponent = terms[1].constant
    if not isinstance(exponent, int | np.integer):
        return None
    if item.kind in "iu" and exponent < 0:
        raise Refusal("NumPy has no negative powers of integers; make the base a float")
    if item.kind == "c" or exponent == 2:
        return _whole_power(Term(item, cast(terms[0], item)), int(exponent))
    return None


def apply(ufunc: np.ufunc, terms: Sequence[Term]) -> Term:
    name = ufunc.__name__
    if name in _COMPARISONS:
        return define(BOOL, _compare(ufunc, terms))
    if name in _LOGIC:
        return define(BOOL, _LOGIC[name].format(*(cast(term, BOOL) for term in terms)))
    if not any(name in forms for forms in _BY_KIND.values()):
        raise Refusal(f"np.{name} has no translation")
    item, *_, result = _terms.signature(ufunc, terms)
    if name == "power" and (special := _special_power(terms, item)):
        return special
    if name not in _BY_KIND[item.kind]:
        raise Refusal(f"np.{name} of {item.name} has no translation")
    expression = _BY_KIND[item.kind][name].format(
        *(operand(term, item) for term in terms),
        T=(F32 if _is_half(item) else item).spelling,
        U="uint64_t" if item.size == 8 else "uint32_t",
        bits=8 * item.size,
        last=8 * item.size - 1,
    )
    return define(result, expression)


def apply_operator(ufunc: np.ufunc, terms: Sequence[Term]) -> Term:
    """As `apply`, but Python's own numbers stay so, and its bools count as ints."""
    if not all(term.is_weak for term in terms):
        return apply(ufunc, terms)
    if not ufunc.__name__.startswith("bitwise"):
        terms = [Term(I64, cast(t, I64), True) if t.item is BOOL else t for t in terms]
    if ufunc is np.power and terms[1].item.kind == "i" and (terms[1].constant or 0) < 0:
        terms = [terms[0], literal(float(terms[1].constant))]
    return apply(ufunc, terms)._replace(is_weak=True)


def select(condition: Term, chosen: Term, other: Term) -> Term:
    item = _terms.common_type((chosen, other))
    expression = f"{cast(condition, BOOL)} ? {cast(chosen, item)} : {cast(other, item)}"
    return define(item, expression, chosen.is_weak and other.is_weak)


def convert(term: Term, item: ItemType, is_weak: bool = False) -> Term:
    return define(item, cast(term, item), is_weak)


def to_int(term: Term) -> Term:
    """As int(), within 64 bits."""
    return convert(term, U64 if term.item is U64 else I64, is_weak=True)


def round_to(term: Term, decimals: int) -> Term:
    """As np.round."""
    if term.item.kind in "biu" and decimals >= 0:
        return term
    scale = literal(math.pow(10, abs(decimals)))
    there, back = (np.multiply, np.divide) if decimals >= 0 else (np.divide, np.multiply)
    rounded = apply(back, [apply(np.rint, [apply(there, [term, scale])]), scale])
    return convert(rounded, term.item, term.is_weak)
