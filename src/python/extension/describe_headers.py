#!/usr/bin/env python3
"""Lists the structs, primitives and constants of the public headers as the tables of layouts.h. It
copies only names: sizes, offsets and values are left to the C compiler.
"""

import re
from collections.abc import Iterator

from describe_structs import members, read_headers

BASES = {
    "char": "BASE_CHAR",
    "double": "BASE_F64",
    "int32_t": "BASE_I32",
    "int64_t": "BASE_I64",
    "uint32_t": "BASE_U32",
    "uint64_t": "BASE_U64",
}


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


if __name__ == "__main__":
    headers, output = read_headers(__doc__)
    output.write_text("\n".join(tables(headers)) + "\n")
