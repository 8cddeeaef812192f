#!/usr/bin/env python3
"""usage: describe_headers.py OUTPUT DEPFILE HEADER COMPILER...

Lists the structs, primitives and constants of the public headers as the tables of layouts.h. It
copies only names: sizes, offsets and values are left to the C compiler.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BASES = {
    "char": "BASE_CHAR",
    "double": "BASE_F64",
    "int32_t": "BASE_I32",
    "int64_t": "BASE_I64",
    "uint32_t": "BASE_U32",
    "uint64_t": "BASE_U64",
}


def members(body: str) -> Iterator[tuple[str, str, int, bool]]:
    """Each one's name, its base type, its stars, and whether it is an array."""
    for declaration in re.sub(r"\b(const|struct)\b", "", body).split(";"):
        if callback := re.search(r"\(\*(\w+)\)", declaration):
            yield callback[1], "void", 1, False
        elif parts := re.fullmatch(r"\s*(\w+)(.*)", declaration):
            for stars, name, bracket in re.findall(r"([* ]*)(\w+)(\[\w+\])?", parts[2]):
                yield name, parts[1], stars.count("*"), bool(bracket)


def tables(headers: str) -> Iterator[str]:
    structs = dict(re.findall(r"typedef struct jp_(\w+) {(.*?)}", headers))
    primitives = re.findall(r"jp_(\w+)\(jp_queue \*\w*, const jp_\1_args \*\w*\)", headers)
    places = {f"jp_{name}": k for k, name in enumerate(structs)}
    yield '#include "layouts.h"'
    for struct, body in structs.items():
        yield f"static const field fields_of_{struct}[] = {{"
        for name, base, stars, is_array in members(body):
            inner = f"BASE_STRUCT, &layouts[{places[base]}]" if base in places else ""
            form = f"{inner or BASES.get(base, 'BASE_OPAQUE') + ', NULL'}, {stars}"
            if not name.startswith("reserved"):
                yield f"    {'ARRAY_' * is_array}FIELD({struct}, {name}, {form}),"
        yield "    {0}};"
    yield from (f"RUNNER({name})" for name in primitives)
    yield "const layout layouts[] = {"
    for struct in structs:
        name = struct.removesuffix("_args")
        yield f"    {'ARGS_' * (name in primitives)}LAYOUT({name}),"
    yield "    {0}};"
    yield "const constant constants[] = {"
    for name in dict.fromkeys(re.findall(r"\bJP_(\w+) =", headers)):
        yield f'    {{"{name}", JP_{name}}},'
    yield "    {0}};"


def main() -> None:
    output, depfile, header, *compiler = sys.argv[1:]
    command = [*compiler, "-E", "-P", "-MD", "-MF", depfile, "-MT", output, header]
    headers = " ".join(subprocess.check_output(command, text=True).split())
    Path(output).write_text("\n".join(tables(headers)) + "\n")


if __name__ == "__main__":
    main()
