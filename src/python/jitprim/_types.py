"""Item types: dtypes as the C library knows them."""

import dataclasses
import functools
import hashlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._coding._syntax import member_name
from ._errors import checked_text


class Form(NamedTuple):
    """How a struct is held as columns: in a tuple, a named tuple or a dict."""

    holder: type
    members: tuple["Form | None", ...]  # None for a field that is one array


@dataclass(frozen=True, eq=False)
class ItemType:
    name: str  # the dtype's, a struct's, or a list of its fields
    spelling: str  # in code
    c_type: object  # its jp_type
    size: int
    alignment: int
    dtype: np.dtype[Any] | None  # NumPy has no bfloat16 of its own
    kind: str  # as dtype.kind
    form: Form | None = None


def _builtin(name: str, short: str, spelling: str) -> ItemType:
    dtype = None if name == "bfloat16" else np.dtype(name)
    like = np.dtype("float16") if dtype is None else dtype
    c_type = _core.builtin_type(short)
    return ItemType(name, spelling, c_type, like.itemsize, like.alignment, dtype, like.kind)


_BITS = (8, 16, 32, 64)
BUILTINS = {
    row[0]: _builtin(*row)
    for row in (
        ("bool", "bool", "bool"),
        *((f"int{bits}", f"i{bits}", f"int{bits}_t") for bits in _BITS),
        *((f"uint{bits}", f"u{bits}", f"uint{bits}_t") for bits in _BITS),
        ("float16", "f16", "jp_f16"),
        ("bfloat16", "bf16", "jp_bf16"),
        ("float32", "f32", "float"),
        ("float64", "f64", "double"),
        ("complex64", "c64", "jp_c64"),
        ("complex128", "c128", "jp_c128"),
    )
}
BOOL, U8, I64, U64 = BUILTINS["bool"], BUILTINS["uint8"], BUILTINS["int64"], BUILTINS["uint64"]
F32, F64, C128 = BUILTINS["float32"], BUILTINS["float64"], BUILTINS["complex128"]
F16, BF16 = BUILTINS["float16"], BUILTINS["bfloat16"]
WIDEST = {  # no array has these, but an accumulator may
    name: ItemType(name, spelling, _core.builtin_type(short), 16, 16, None, name[0])
    for name, spelling, short in (("int128", "jp_i128", "i128"), ("uint128", "jp_u128", "u128"))
}

TIMES = (np.datetime64, np.timedelta64)
_BFLOAT16_FIELD = np.dtype("u2", metadata={"stands_for": "bfloat16"})
_BY_DTYPE = {each.dtype: each for each in BUILTINS.values() if each.dtype is not None}
PACKERS = {  # the usual scalars, packed in a fraction of NumPy's time
    (kind, item): struct.Struct(dtype.char if dtype.kind != "f" else "=" + dtype.char).pack
    for dtype, item in _BY_DTYPE.items()
    for kind, letters in ((int, "bhilBHILfd"), (float, "fd"))
    if dtype.char in letters
}


def struct_dtype(name: str, /, **fields: Any) -> np.dtype[Any]:
    """A structured dtype, laid out as in C, that code knows by `name`."""
    return np.dtype(list(fields.items()), align=True, metadata={"name": name})


def of_dtype(dtype: Any, name: str) -> ItemType:
    """The type of a dtype of NumPy or PyTorch, or of anything that NumPy takes for one.

    A tuple or a dict of them is a struct that is held as columns.
    """
    if isinstance(dtype, tuple) or (isinstance(dtype, dict) and "formats" not in dtype):
        members = members_of(dtype, name)
        return struct_of(dtype, {label: of_dtype(members[label], name) for label in members})
    if not isinstance(dtype, np.dtype):
        if known := BUILTINS.get(str(dtype).removeprefix("torch.")):
            return known
        try:
            dtype = np.dtype(dtype)
        except TypeError:
            raise TypeError(f"{name}: dtype {dtype!r} is not supported") from None
    if dtype.metadata == _BFLOAT16_FIELD.metadata:
        return BF16
    if known := _BY_DTYPE.get(dtype):
        return known
    if dtype.kind in "mM" and dtype.isnative:
        return _of_time(dtype)
    if dtype.names:
        return _of_structured(dtype, name)
    if dtype.name == "bfloat16":
        return BUILTINS["bfloat16"]
    order = "" if dtype.isnative else ", since its byte order is not the machine's"
    raise TypeError(f"{name}: dtype {dtype} is not supported{order}")


@functools.cache
def _of_time(dtype: np.dtype[Any]) -> ItemType:
    """Code sees a count of its units."""
    return dataclasses.replace(I64, name=str(dtype), dtype=dtype, kind=dtype.kind)


def is_time(item: ItemType) -> bool:
    return item.kind in "mM"


def unit_of(item: ItemType) -> Any:
    """As NumPy takes it, such as ("ms", 1)."""
    return np.datetime_data(field_dtype(item))


def check_units(source: ItemType, target: ItemType, name: str) -> None:
    """C would copy the count of one unit as that of another."""
    if is_time(source) and is_time(target) and unit_of(source) != unit_of(target):
        raise TypeError(f"{name}: {source.name} and {target.name} differ in unit; use astype()")


def field_dtype(item: ItemType) -> np.dtype[Any]:
    """What stands for the type in a structured dtype."""
    return _BFLOAT16_FIELD if item.dtype is None else item.dtype


def members_of(holder: Any, name: str) -> dict[str, Any]:
    """What a tuple or a dict holds, by the label of its field."""
    if not holder:
        raise ValueError(f"{name} is an empty {type(holder).__name__}")
    if isinstance(holder, tuple):
        labels = getattr(holder, "_fields", None) or (f"f{k}" for k in range(len(holder)))
        return dict(zip(labels, holder, strict=True))
    for label in holder:
        if not (label and isinstance(label, str)):
            raise TypeError(f"{name} has the key {label!r}; a field's name must be a string")
    return dict(holder)


def struct_of(holder: Any, members: dict[str, ItemType]) -> ItemType:
    """The struct with those fields, held as columns in the like of `holder`."""
    is_named = hasattr(holder, "_make")
    kind: Any = dict if isinstance(holder, dict) else type(holder) if is_named else tuple
    return _struct_of(kind, tuple(members.items()))


@functools.cache
def _struct_of(holder: type, members: tuple[tuple[str, ItemType], ...]) -> ItemType:
    dtype = np.dtype([(label, field_dtype(item)) for label, item in members], align=True)
    form = Form(holder, tuple(item.form for _, item in members))
    return with_form(_of_structured(dtype, "a struct"), form)


@functools.cache
def with_form(item: ItemType, form: Form | None) -> ItemType:
    return dataclasses.replace(item, form=form) if form else item


def is_same(a: ItemType, b: ItemType) -> bool:
    """A struct is the same type however it is held."""
    return a is b or (a.kind == "V" and a.c_type is b.c_type)


def _of_structured(dtype: np.dtype[Any], name: str) -> ItemType:
    if dtype.itemsize > _core.MAX_ITEM_BYTES:
        raise ValueError(f"{name} has items of {dtype.itemsize} bytes; the limit is 4 KiB")
    fields: Any = dtype.fields
    members = tuple(
        (label, of_dtype(fields[label][0].base, f"{name}, field {label}"), *fields[label][:2])
        for label in dtype.names or ()
    )
    return _describe(dtype, dtype.metadata.get("name") if dtype.metadata else None, members)


Member = tuple[str, ItemType, np.dtype[Any], int]  # name, item type, whole dtype, offset


def _padding(size: int) -> str:
    """Unnamed bit-fields, which an initialiser list passes over."""
    return "uint8_t : 8; " * size


def _names_in_code(labels: list[str]) -> dict[str, str]:
    """A label that C++ can take keeps its name, and the others keep clear of it."""
    names = {label: label for label in labels if member_name(label) == label}
    taken = set(names)
    for label in labels:
        if label not in names:
            names[label] = member_name(label)
            while names[label] in taken:
                names[label] += "_"
            taken.add(names[label])
    return names


def _body(dtype: np.dtype[Any], members: tuple[Member, ...], packed: bool) -> tuple[str, int]:
    """The members in C, and the struct's alignment."""
    body, end, alignment = "", 0, 1
    names = _names_in_code([member[0] for member in members])
    for label, item, whole, offset in sorted(members, key=lambda member: member[3]):
        if offset < end:
            raise TypeError(f"dtype {dtype}: field {label!r} overlaps another")
        own = 1 if packed else item.alignment
        body += _padding(0 if offset - end < own else offset - end)
        body += f"{item.spelling} {names[label]}{''.join(f'[{size}]' for size in whole.shape)}; "
        end, alignment = offset + whole.itemsize, max(alignment, own)
    tail = dtype.itemsize - end
    return body + _padding(0 if tail < alignment else tail), alignment


def _listing(members: tuple[Member, ...], packed: bool) -> str:
    """What messages call a struct that has no name."""
    fields = (f"{label}: {item.name}{list(whole.shape) or ''}" for label, item, whole, _ in members)
    return "{" + ", ".join(fields) + "}" + " (packed)" * packed


@functools.cache
def _describe(dtype: np.dtype[Any], name: str | None, members: tuple[Member, ...]) -> ItemType:
    packed = any((offset | dtype.itemsize) % item.alignment for _, item, _, offset in members)
    body, alignment = _body(dtype, members, packed)
    spelling = name or "Struct_" + hashlib.sha256(f"{packed}{body}".encode()).hexdigest()[:8]
    source = f"struct {spelling} {{ {body}}};"
    if packed:
        source = f"#pragma pack(push, 1)\n{source}\n#pragma pack(pop)\n"
    uses = [item.c_type for _, item, _, _ in members if item.kind == "V"]
    texts = checked_text(spelling, "a struct's name"), checked_text(source, "a struct's source")
    c_type = _core.pack("type", (*texts, dtype.itemsize, alignment, uses, len(uses)))
    name = name or _listing(members, packed)
    return ItemType(name, spelling, c_type, dtype.itemsize, alignment, dtype, "V")


class Field(NamedTuple):
    label: str
    member: str  # its name in code
    item: ItemType
    shape: tuple[int, ...]


def fields_of(item: ItemType) -> list[Field]:
    dtype: Any = item.dtype
    members = _names_in_code(list(dtype.names))
    return [
        Field(label, members[label], of_dtype(dtype[label].base, label), dtype[label].shape)
        for label in dtype.names
    ]


def scalars_of(item: ItemType) -> Iterator[tuple[str, ItemType, int]]:
    """Each number in an item: its way from the item in code, such as .f0, its type and offset."""
    if item.kind != "V":
        yield "", item, 0
        return
    for label, member, part, shape in fields_of(item):
        for k, at in enumerate(np.ndindex(shape)):
            way = f".{member}" + "".join(f"[{index}]" for index in at)
            start = field_dtype(item).fields[label][1] + k * part.size  # type: ignore[index]
            for path, scalar, offset in scalars_of(part):
                yield way + path, scalar, start + offset


def of_acc(acc: Any) -> ItemType | None:
    if acc is None:
        return None
    return (isinstance(acc, str) and WIDEST.get(acc)) or of_dtype(acc, "acc")


def accumulator(item: ItemType) -> ItemType:
    """The type in which such items are folded."""
    return F32 if item is F16 or item is BF16 else item


def float_beside(items: Iterable[ItemType]) -> ItemType:
    """The type of a Python float. As in NumPy, it does not widen floats of 16 or 32 bits."""
    found = F64
    for item in items:
        if item is F64 or item is C128:
            return F64
        if item.kind in "fc":
            found = F32
    return found


def of_float(value: float, wanted: ItemType) -> tuple[ItemType, bytes]:
    """A Python float as `wanted`, or as a double if that would overflow."""
    try:
        return wanted, PACKERS[float, wanted](value)
    except OverflowError:
        return F64, PACKERS[float, F64](value)


def of_scalar(value: Any, name: str) -> tuple[ItemType, bytes]:
    """A host value in its own type."""
    if isinstance(value, np.generic):
        return of_dtype(value.dtype, name), value.tobytes()
    if isinstance(value, bool):
        return BOOL, bytes([value])
    if isinstance(value, int):
        return as_type(value, U64 if value >= 2**63 else I64, name)
    if isinstance(value, float):
        return as_type(value, F64, name)
    return as_type(value, C128, name)


def _in_field_order(values: dict[str, Any], item: ItemType) -> tuple[Any, ...]:
    labels = [field.label for field in fields_of(item)]
    if values.keys() != set(labels):
        raise ValueError(f"its fields are {', '.join(labels)}")
    return tuple(values[label] for label in labels)


def as_type(value: Any, wanted: ItemType, name: str) -> tuple[ItemType, bytes]:
    """A host value as `wanted`, or as float32 in place of a 16-bit float. It must fit."""
    if wanted.kind == "f" and wanted.size == 2:
        wanted = F32
    if packer := PACKERS.get((type(value), wanted)):
        try:
            return wanted, packer(value)
        except (struct.error, OverflowError):
            pass
    try:
        if isinstance(value, str | bytes):
            raise TypeError("it is text")
        if isinstance(value, dict) and wanted.kind == "V":
            value = _in_field_order(value, wanted)
        with np.errstate(over="raise"):
            item = np.array(value, wanted.dtype)
        is_rounded = isinstance(value, TIMES) and item != value and not np.isnat(value)
        if item.ndim or is_rounded or (wanted.kind in "biu" and item.item() != value):
            raise ValueError("it would change")
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ValueError(f"{name}: {value!r} is not a value of {wanted.name}: {error}") from None
    return wanted, item.tobytes()


def promote(a: ItemType, b: ItemType) -> ItemType:
    """The type of a * b, as in NumPy; of b, if either is a struct."""
    if a is b or "V" in (a.kind, b.kind):
        return b
    dtypes = (np.float32 if each.dtype is None else each.dtype for each in (a, b))
    return of_dtype(np.result_type(*dtypes), "the result")


def joined(a: ItemType, b: ItemType) -> ItemType:
    """As `promote`, but integers stay so: of int64 and uint64, the second."""
    both = promote(a, b)
    return b if both.kind == "f" and a.kind in "iu" and b.kind in "iu" else both
