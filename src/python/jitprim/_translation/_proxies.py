"""What a function is given in place of items. Each operation on them writes a line of C++."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from .. import _types
from .._types import BOOL, ItemType
from . import _arithmetic, _paths, _terms, _times
from ._paths import Refusal
from ._terms import Term, cast

Operation = Callable[..., Any]


def describe(value: Any) -> str:
    if isinstance(value, Record):
        return f"a struct {value._item.name}"
    return getattr(type(value), "_description", None) or (
        "None" if value is None else f"a {type(value).__name__}"
    )


def is_number(value: Any) -> bool:
    return isinstance(value, Number | int | float | complex | np.number | np.bool_ | np.datetime64)


def term_of(value: Any) -> Term:
    if isinstance(value, Number):
        return value.term
    if isinstance(value, np.ndarray) and not value.ndim:
        return term_of(value[()])
    if not is_number(value):
        raise Refusal(f"{describe(value)} is used as a number")
    return _terms.literal(value)


def evaluate(real: Operation, traced: Operation, *operands: Any, **options: Any) -> Any:
    """Calls a function of numbers: now if they are constants, at each call if the host knows them,
    and else on the device, for which `traced` writes the code."""
    if any(isinstance(each, np.ndarray) and each.ndim for each in operands):
        each_item = functools.partial(evaluate, real, traced, **options)
        return _map(each_item, operands)
    given = (*operands, *options.values())
    if all(_is_constant(each) for each in given):
        return real(*operands, **options)
    unknown = [each for each in operands if not _is_constant(each)]
    if not options and all(isinstance(each, Number) and each.is_on_host for each in unknown):
        found = unknown[0].on_host(real, operands)
        if found is not None:
            return found
    return traced(*operands, **options)


def _is_constant(value: Any) -> bool:
    return value is None or isinstance(value, int | float | complex | str | np.generic)


def _map(operation: Operation, operands: Sequence[Any]) -> "Vector":
    shape = np.broadcast_shapes(*(each.shape for each in operands if isinstance(each, np.ndarray)))
    whole = [np.broadcast_to(e, shape) if isinstance(e, np.ndarray) else e for e in operands]
    result = Vector(shape, object)
    for at in np.ndindex(shape):
        result[at] = operation(*(e[at] if isinstance(e, np.ndarray) else e for e in whole))
    return result


def call_ufunc(ufunc: np.ufunc, *operands: Any, **options: Any) -> Any:
    if options or len(operands) != ufunc.nin:
        raise Refusal(f"np.{ufunc.__name__} takes its {ufunc.nin} operands here, and no options")
    if ufunc is np.divmod:
        return call_ufunc(np.floor_divide, *operands), call_ufunc(np.remainder, *operands)
    if ufunc is np.matmul:
        return ufunc(*operands)
    return evaluate(ufunc, functools.partial(_apply, _arithmetic.apply, ufunc), *operands)


def _apply(how: Operation, ufunc: np.ufunc, *operands: Any) -> "Number":
    terms = [term_of(each) for each in operands]
    if any(_types.is_time(term.item) for term in terms):
        return Number(_times.apply(ufunc, terms))
    return Number(how(ufunc, terms), (ufunc, *operands))


def _operator(real: Operation, ufunc: np.ufunc, is_reflected: bool = False) -> Operation:
    traced = functools.partial(_apply, _arithmetic.apply_operator, ufunc)

    def method(*operands: Any) -> Any:
        if real in (operator.eq, operator.ne) and isinstance(operands[1], str | None):
            return real is operator.ne
        return evaluate(real, traced, *(operands[::-1] if is_reflected else operands))

    return method


def _both_ways(real: Operation, ufunc: np.ufunc) -> tuple[Operation, Operation]:
    return _operator(real, ufunc), _operator(real, ufunc, is_reflected=True)


class Number:
    """A NumPy scalar or a Python number. `origin` is the ufunc and the operands that gave it."""

    _description = "a number"
    is_on_host = False

    def __init__(self, term: Term, origin: tuple[Any, ...] = ()) -> None:
        self._term, self.origin = term, origin

    @property
    def term(self) -> Term:
        return self._term

    def on_host(self, real: Operation, operands: Sequence[Any]) -> Any:
        raise NotImplementedError

    __add__, __radd__ = _both_ways(operator.add, np.add)
    __sub__, __rsub__ = _both_ways(operator.sub, np.subtract)
    __mul__, __rmul__ = _both_ways(operator.mul, np.multiply)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv, np.divide)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv, np.floor_divide)
    __mod__, __rmod__ = _both_ways(operator.mod, np.remainder)
    __pow__, __rpow__ = _both_ways(operator.pow, np.power)
    __and__, __rand__ = _both_ways(operator.and_, np.bitwise_and)
    __or__, __ror__ = _both_ways(operator.or_, np.bitwise_or)
    __xor__, __rxor__ = _both_ways(operator.xor, np.bitwise_xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift, np.left_shift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift, np.right_shift)
    __lt__ = _operator(operator.lt, np.less)
    __le__ = _operator(operator.le, np.less_equal)
    __gt__ = _operator(operator.gt, np.greater)
    __ge__ = _operator(operator.ge, np.greater_equal)
    __eq__ = _operator(operator.eq, np.equal)
    __ne__ = _operator(operator.ne, np.not_equal)
    __neg__ = _operator(operator.neg, np.negative)
    __pos__ = _operator(operator.pos, np.positive)
    __abs__ = _operator(operator.abs, np.absolute)
    __invert__ = _operator(operator.invert, np.invert)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __round__(self, decimals: Any = None) -> "Number":
        if decimals is not None:
            return Number(_arithmetic.round_to(self.term, operator.index(decimals)))
        whole = call_ufunc(np.rint, self) if self.term.item.kind == "f" else self
        return Number(_arithmetic.to_int(whole.term))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__":
            raise Refusal(f"np.{ufunc.__name__}.{method} has no translation")
        plain = (e[()] if isinstance(e, np.ndarray) and not e.ndim else e for e in operands)
        return call_ufunc(ufunc, *plain, **options)

    def __bool__(self) -> bool:
        return _paths.current.get().branch(cast(self.term, BOOL))

    def __index__(self) -> int:
        raise Refusal(
            "Python needs the value of a number that depends on the data, as for range() or to "
            "index a list that the function makes. Index an array or a list from outside it"
        )

    def __hash__(self) -> int:
        raise Refusal("a set or a dict is searched for an item; use a tuple, or index an array")

    def __float__(self) -> NoReturn:
        raise Refusal("an item is given to a function that has no translation")

    def __format__(self, _form: str = "") -> NoReturn:
        raise Refusal("a number is turned into text")

    __int__ = __complex__ = __float__
    __str__ = __format__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Refusal(f"the attribute {name!r} of a number has no translation")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.term.item.name)

    def _part(self, member: str) -> "Number":
        item, text, is_weak = self.term[:3]
        return Number(Term(_terms.part_type(item), f"{text}.{member}", is_weak))

    @property
    def real(self) -> "Number":
        return self._part("re") if self.term.item.kind == "c" else self

    @property
    def imag(self) -> "Number":
        if self.term.item.kind == "c":
            return self._part("im")
        return Number(_arithmetic.convert(_terms.literal(0), self.term.item, self.term.is_weak))

    def conjugate(self) -> Any:
        return _apply(_arithmetic.apply_operator, np.conjugate, self)

    conj = conjugate

    def astype(self, dtype: Any) -> "Number":
        return Number(_arithmetic.convert(self.term, _types.of_dtype(dtype, "astype")))

    def view(self, dtype: Any) -> "Number":
        item = _types.of_dtype(dtype, "view")
        if item.size != self.term.item.size:
            raise Refusal(f"{self.term.item.name} is viewed as {item.name}, of another size")
        return Number(_terms.define(item, f"__builtin_bit_cast({item.spelling}, {self.term.text})"))

    def item(self) -> "Number":
        kind = self.term.item.kind
        if kind in "mM":
            raise Refusal("a time has no translation as an object of Python's datetime")
        if kind in "iu":
            return Number(_arithmetic.to_int(self.term))
        wide = {"b": BOOL, "f": _types.F64, "c": _types.C128}[kind]
        return Number(_arithmetic.convert(self.term, wide, is_weak=True))

    def bit_count(self) -> "Number":
        if self.term.item.kind not in "biu":
            raise Refusal(f"a {self.term.item.name} has no bit_count")
        count = f"__popcll(jp_py::magnitude<uint64_t>({self.term.text}))"
        return Number(_terms.define(_types.I64, count, is_weak=True))


def where(condition: Any, chosen: Any, other: Any) -> Any:
    """One of two numbers, structs or tuples, with no branch."""
    if not isinstance(condition, Number):
        return chosen if condition else other
    if isinstance(chosen, Record) and isinstance(other, Record) and chosen._item is other._item:
        either = f"{cast(condition.term, BOOL)} ? {chosen._text} : {other._text}"
        return Record(chosen._item, _terms.define(chosen._item, either).text)
    if isinstance(chosen, tuple) and isinstance(other, tuple):
        return Choices(where(condition, *pair) for pair in zip(chosen, other, strict=True))
    if isinstance(chosen, np.ndarray) and chosen.ndim:
        return _map(where, (condition, chosen, other))
    return Number(_arithmetic.select(condition.term, term_of(chosen), term_of(other)))


def position(index: Any, length: Any) -> Term:
    """The index counted from the start, or -1 if it is outside."""
    term = term_of(index)
    if term.item.kind not in "iu":
        raise Refusal(f"an index is a {term.item.name}; convert it with int()")
    operands = f"{cast(term, term.item)}, {cast(term_of(length), _types.I64)}"
    return _terms.define(_types.I64, f"jp_py::position({operands})")


def _zero_like(value: Any) -> Any:
    if isinstance(value, Record):
        return Record(value._item, f"{value._item.spelling}{{}}")
    if isinstance(value, np.ndarray):
        return _map(_zero_like, (value,))
    return tuple(map(_zero_like, value)) if isinstance(value, tuple) else False


def _pick(choices: Any, index: Number) -> Any:
    at = Number(position(index, len(choices)))
    found = _zero_like(choices[0])
    for k in range(len(choices)):
        found = where(at == k, choices[k], found)
    return found


class Choices(tuple[Any, ...]):
    """A short list or tuple, which an item may index."""

    def __getitem__(self, index: Any) -> Any:
        return _pick(self, index) if isinstance(index, Number) else super().__getitem__(index)


class Vector(np.ndarray[Any, Any]):
    """A struct's field that is an array, as an array of proxies."""

    _description = "an array"

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) and any(isinstance(each, Number) for each in index):
            return functools.reduce(operator.getitem, index, self)
        return _pick(self, index) if isinstance(index, Number) else super().__getitem__(index)

    def sum(self, *axes: Any, **options: Any) -> Any:
        """As NumPy's, which widens integers."""
        wide = {"b": "i8", "i": "i8", "u": "u8"}.get(term_of(self.flat[0]).item.kind)
        items = _map(lambda each: each.astype(wide), (self,)) if wide else self
        total = np.asarray(items).sum(*axes, **options)
        return total.view(Vector) if isinstance(total, np.ndarray) else total


class Record:
    """A struct. Its fields are attributes and items, and it unpacks as a tuple does."""

    def __init__(self, item: ItemType, text: str) -> None:
        fields = {field.label: field for field in _types.fields_of(item)}
        self.__dict__.update(_item=item, _text=text, _fields=fields)

    _item: ItemType
    _text: str
    _fields: dict[str, _types.Field]

    def __getitem__(self, key: Any) -> Any:
        label = key if isinstance(key, str) else list(self._fields)[key]
        if label not in self._fields:
            raise Refusal(f"the struct has no field {label!r}, only {', '.join(self._fields)}")
        _, member, item, shape = self._fields[label]
        return proxy(item, f"{self._text}.{member}", shape)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __setitem__(self, key: Any, value: Any) -> None:
        raise Refusal("a field is assigned to; make a tuple or a dict of the new fields")

    __setattr__ = __setitem__

    def __len__(self) -> int:
        return len(self._fields)

    def __iter__(self) -> Iterator[Any]:
        return (self[label] for label in self._fields)

    def __bool__(self) -> NoReturn:
        raise Refusal("a struct is used as a truth value")

    def __eq__(self, other: Any) -> Any:
        tests: list[Any] = []
        for a, b in zip(self, other, strict=True):
            tests += list(_map(operator.eq, (a, b)).flat) if isinstance(a, Vector) else [a == b]
        return functools.reduce(operator.and_, tests)

    def __ne__(self, other: Any) -> Any:
        return call_ufunc(np.logical_not, self == other)


def proxy(item: ItemType, text: str, shape: tuple[int, ...] = ()) -> Any:
    """What stands for the C++ expression `text`."""
    if not shape:
        return Record(item, text) if item.kind == "V" else Number(Term(item, text))
    vector = Vector(shape, object)
    for at in np.ndindex(shape):
        vector[at] = proxy(item, text + "".join(f"[{k}]" for k in at))
    vector.flags.writeable = False  # a write would not reach the struct
    return vector
