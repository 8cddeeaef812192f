"""What a compiled program relies on, against the record in abi.txt.

A line of the record may never change or go, except that a struct which begins with its size may
grow, and a new field may claim a reserved word. After adding to the interface, run this file with
--record.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RECORD = Path(__file__).with_name("abi.txt")
INCLUDE = f"-I{Path(__file__).parents[2]}/include"
PROLOGUE = "#include <jitprim/jitprim.h>\n"


def output(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def members(body):
    """Yields the name and the declaration of each, also from `int a, *b;`."""
    for declaration in filter(None, map(str.strip, body.split(";"))):
        if callback := re.search(r"\(\*(\w+)\)", declaration):
            yield callback[1], declaration
            continue
        base, declarators = re.fullmatch(r"((?:const )?(?:struct )?\w+) (.*)", declaration).groups()
        for declarator in declarators.split(", "):
            yield re.search(r"(\w+)(\[\w+\])?$", declarator)[1], f"{base} {declarator}"


def interface():
    headers = " ".join(output("cc", "-E", "-P", INCLUDE, "-", text=PROLOGUE).split())
    numbers = [(name, name) for name in dict.fromkeys(re.findall(r"\b(JP_\w+) =", headers))]
    for struct, body in re.findall(r"typedef struct (jp_\w+) {(.*?)}", headers):
        numbers.append((f"sizeof {struct}", f"sizeof({struct})"))
        numbers += [(f"{struct}: {text}", f"offsetof({struct}, {m})") for m, text in members(body)]
    prints = "".join(f'printf("{label} = %ld\\n", (long)({value}));' for label, value in numbers)
    with tempfile.TemporaryDirectory() as folder:
        source = f"{PROLOGUE}#include <stdio.h>\nint main(void) {{ {prints} }}"
        output("cc", INCLUDE, "-x", "c", "-", "-o", f"{folder}/facts", text=source)
        facts = output(f"{folder}/facts").splitlines()
    return re.findall(r'"default"\)\)\) (.*?;)', headers) + facts


class Interface(unittest.TestCase):
    maxDiff = None

    def test_the_headers_are_as_recorded(self):
        self.assertEqual(interface(), RECORD.read_text().splitlines(), __doc__)

    def test_the_library_exports_the_recorded_functions_alone(self):
        symbols = output("nm", "--dynamic", "--defined-only", os.environ["LIBRARY"]).splitlines()
        recorded = re.findall(r"(jp_\w+)\(.*;$", RECORD.read_text(), re.MULTILINE)
        self.assertCountEqual(
            [line.split(" ", 1)[1] for line in symbols], [f"T {f}" for f in recorded]
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        RECORD.write_text("\n".join(interface()) + "\n")
    else:
        unittest.main()
