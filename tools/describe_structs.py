#!/usr/bin/env python3
"""Write the structs of the public headers as the tables of src/recording/schema.h.

It copies only names: sizes and offsets are left to the C compiler. A member whose meaning it cannot
tell stops the build, so no field of a primitive can be missing from a record.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# A pointer to several items is counted by a member such as `binding_count` for `bindings`, or else
# by the one that is named here.
COUNTED_BY = {
    "jp_copy_strided_args.in_strides": "rank",
    "jp_copy_strided_args.out_strides": "rank",
    "jp_key_fields.fields": "count",
}
# A pointer to one of these is to one item, even if its name is a plural.
SINGLE = {"jp_bit_range", "jp_code"}
# No kernel depends on these.
LEFT_OUT = {"void", "jp_comm"}
KERNEL_OPTIONS = {"fused_multiply_add", "fast_math", "line_info"}
KERNEL_OPTIONS |= {"headers", "header_count", "include_dirs", "include_dir_count"}
NUMBERS = {"int32_t": "SIGNED", "int64_t": "SIGNED", "uint32_t": "UNSIGNED", "uint64_t": "UNSIGNED"}


class Member(NamedTuple):
    name: str
    base: str
    stars: int
    is_array: bool


def members(body: str) -> Iterator[Member]:
    """Those of a struct's body. A pointer to a function counts as one to void."""
    for declaration in re.sub(r"\b(const|struct)\b", "", body).split(";"):
        if callback := re.search(r"\(\*(\w+)\)", declaration):
            yield Member(callback[1], "void", 1, False)
        elif parts := re.fullmatch(r"\s*(\w+)(.*)", declaration):
            for stars, name, bracket in re.findall(r"([* ]*)(\w+)(\[\w+\])?", parts[2]):
                yield Member(name, parts[1], stars.count("*"), bool(bracket))


def read_headers(description: str | None) -> tuple[str, Path]:
    """The preprocessed headers on one line, and the file to write, from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("output", type=Path)
    parser.add_argument("depfile")
    parser.add_argument("header")
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    command = [*given.compiler, "-E", "-P", "-MD", "-MF", given.depfile, "-MT", given.output]
    text = subprocess.check_output([*command, given.header], text=True)
    return " ".join(text.split()), given.output


def describe(struct: str, member: Member, siblings: list[str], structs: list[str]) -> str:
    """Its initialiser in the table."""
    name, base, stars, is_array = member
    count = COUNTED_BY.get(f"{struct}.{name}", f"{name.removesuffix('s')}_count")
    is_list = count in siblings and stars > (base == "char")
    stars -= is_list
    if base in NUMBERS and not stars:
        item = f"JPI_{NUMBERS[base]}_NUMBER, sizeof({base}), NULL"
    elif base == "char" and stars == 1:
        item = "JPI_TEXT, sizeof(char *), NULL"
    elif base in structs and not stars:
        item = f"JPI_INNER_STRUCT, sizeof({base}), &schema_of_{base}"
    elif (
        base in structs
        and stars == 1
        and (is_list or base in SINGLE or base.endswith("s") or not name.endswith("s"))
    ):
        item = f"JPI_STRUCT_POINTER, sizeof({base} *), &schema_of_{base}"
    else:
        raise SystemExit(f"{__file__}: cannot tell how to record {struct}.{name}; see COUNTED_BY")
    if is_list:
        return f"JPI_LIST_MEMBER({struct}, {name}, {count}, {item})"
    return f"JPI_{'ARRAY_' * is_array}MEMBER({struct}, {name}, {item})"


def is_recorded(struct: str, member: Member) -> bool:
    if struct == "jp_context_options":
        return member.name in KERNEL_OPTIONS
    is_head = struct.endswith("_args") and member.name in ("size", "kind")
    return not (is_head or member.name.startswith("reserved") or member.base in LEFT_OUT)


def tables(headers: str) -> Iterator[str]:
    found = re.findall(r"typedef struct (jp_\w+) {(.*?)}", headers)
    bodies = {struct: list(members(body)) for struct, body in found}
    calls = [struct for struct in bodies if struct.endswith("_args")]
    reached = [*calls, "jp_context_options"]
    for struct in reached:
        bodies[struct] = [member for member in bodies[struct] if is_recorded(struct, member)]
        reached += {m.base for m in bodies[struct] if m.base in bodies and m.base not in reached}
    yield '#include "recording/schema.h"'
    yield from (f"static const jpi_schema schema_of_{struct};" for struct in sorted(reached))
    for struct in sorted(reached):
        names = [member.name for member in bodies[struct]]
        yield f"static const jpi_schema schema_of_{struct} = JPI_SCHEMA({struct},"
        yield from (f"    {describe(struct, m, names, reached)}," for m in bodies[struct])
        yield "    {NULL});"
    yield "const jpi_schema *const jpi_options_schema = &schema_of_jp_context_options;"
    yield "const jpi_call_schema jpi_call_schemas[] = {"
    for name in (struct.removesuffix("_args") for struct in calls):
        yield f'    {{"{name}", JP_KIND_{name.removeprefix("jp_")}, &schema_of_{name}_args}},'
    yield "    {NULL}};"


if __name__ == "__main__":
    headers, output = read_headers(__doc__)
    output.write_text("\n".join(tables(headers)) + "\n")
