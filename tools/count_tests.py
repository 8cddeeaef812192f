"""Prints the skipped and failed tests in Meson's JSON logs, and a total.

Meson counts programs. This counts the CMocka and unittest cases inside them, and names the
pytest cases that fail.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CASE_LINES = (
    re.compile(r"^\[ +(?P<outcome>OK|FAILED|SKIPPED) +\] (?P<name>\w+)$", re.MULTILINE),
    re.compile(r"^(?P<name>test_\w+) .* \.\.\. (?P<outcome>ok|FAIL|ERROR|skipped)", re.MULTILINE),
    re.compile(r"^(?P<outcome>FAILED|ERROR) \S+\.py::(?P<name>\w+(\[.*?\])?)", re.MULTILINE),
)
DIFFERENTIAL_TOTAL = re.compile(r"^\d+ differential cases passed.*", re.MULTILINE)


def verdict(outcome: str) -> str:
    if outcome.upper() == "OK":
        return "passed"
    return "skipped" if outcome.upper().startswith("SKIP") else "failed"


def cases_of(program: dict[str, str]) -> dict[str, str]:
    output = program.get("stdout", "") + "\n" + program.get("stderr", "")
    cases = {
        line["name"]: verdict(line["outcome"])
        for pattern in CASE_LINES
        for line in pattern.finditer(output)
    }
    # A crash, a time-out or a leak fails the program but none of its cases.
    whole = verdict(program["result"])
    if not cases or (whole == "failed" and whole not in cases.values()):
        cases["the whole program"] = whole
    return cases


def main(logs: list[str]) -> None:
    totals: Counter[str] = Counter()
    reports: dict[str, list[str]] = {"skipped": [], "failed": []}
    for log in logs:
        for line in Path(log).read_text(encoding="utf-8").splitlines():
            program = json.loads(line)
            for total in DIFFERENTIAL_TOTAL.findall(program.get("stdout", "")):
                print(total)
            cases = cases_of(program)
            totals.update(cases.values())
            for wanted, lines in reports.items():
                if names := [name for name, outcome in cases.items() if outcome == wanted]:
                    lines.append(f"{wanted} in {program['name']}: {', '.join(names)}")
    for report in reports["skipped"] + reports["failed"]:
        print(report)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")


if __name__ == "__main__":
    main(sys.argv[1:])
