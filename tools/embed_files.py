#!/usr/bin/env python3
"""Write the text files of a folder as a C array of jpi_source_file, which ends with a NULL name."""

import argparse
import hashlib
import re
from pathlib import Path


def c_string(line: bytes) -> str:
    """Quote a line. Octal escapes also keep question marks from forming trigraphs."""
    plain = {byte for byte in range(0x20, 0x7F) if byte not in b'"\\?'}
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in line) + '\\n"'


def c_array(array: str, texts: dict[str, bytes]) -> str:
    """The texts lie apart from the rest, so that a hit in the cache touches none of their pages."""
    places = {name.encode(): place for place, name in enumerate(texts)}
    lines, rows = ['#include "backend/backend.h"', ""], []
    for place, (name, text) in enumerate(texts.items()):
        lines += [f"static const char text_{place}[] =", *map(c_string, text.splitlines()), ";"]
        included = re.findall(rb"^#include <(jitprim/.*?)>", text, re.MULTILINE)
        includes = "".join(f"{places[other]}, " for other in included)
        digest = hashlib.blake2b(text, digest_size=16).hexdigest()
        rows.append(f'{{"{name}", text_{place}, "{digest}", (const int[]){{{includes}-1}}}},')
    return "\n".join([*lines, f"const jpi_source_file {array}[] = {{", *rows, "{NULL}};\n"])


def for_make(path: Path) -> str:
    return re.sub(r"([ #])", r"\\\1", str(path)).replace("$", "$$")


def main() -> None:
    """Embed each file under the prefix and its path within the folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("array")
    parser.add_argument("output", type=Path)
    parser.add_argument("depfile", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prefix")
    parser.add_argument("suffixes", nargs="+")
    arguments = parser.parse_args()

    found = sorted(arguments.folder.rglob("[!.]*"))
    files = [path for path in found if path.suffix in arguments.suffixes]
    texts = {
        f"{arguments.prefix}/{file.relative_to(arguments.folder)}": file.read_bytes()
        for file in files
    }
    arguments.output.write_text(c_array(arguments.array, texts), encoding="ascii")

    # A folder's time changes when a file is added to it.
    inputs = [arguments.folder, *filter(Path.is_dir, found), *files]
    rule = f"{for_make(arguments.output)}: {' '.join(map(for_make, inputs))}\n"
    arguments.depfile.write_text(rule, encoding="utf-8")


if __name__ == "__main__":
    main()
