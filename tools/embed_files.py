#!/usr/bin/env python3
"""Write text files as a C array of jpi_source_file, which ends with a NULL name."""

import argparse
from pathlib import Path


def c_string(line: bytes) -> str:
    """Quote a line. Octal escapes also keep question marks from forming trigraphs."""
    plain = {byte for byte in range(0x20, 0x7F) if byte not in b'"\\?'}
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in line) + '\\n"'


def main() -> None:
    """Embed each file under its folder and name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("array")
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    lines = ['#include "backend/backend.h"', "", f"const jpi_source_file {arguments.array}[] = {{"]
    for file in arguments.files:
        lines.append(f'{{"jitprim/{file.parent.name}/{file.name}",')
        lines.extend(c_string(line) for line in file.read_bytes().splitlines())
        lines.append("},")
    lines.append("{NULL, NULL}};\n")
    arguments.output.write_text("\n".join(lines), encoding="ascii")


if __name__ == "__main__":
    main()
