"""tools/tune.py, on a made-up benchmark whose best tunings are known."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# 256 x 3 is best up to 2^16 items of four bytes. 512 x 1 is faster still, but only at one size of a
# class, and fails at another. 128 x 9 wins at 2^18 and 2^20 in the first run alone.
BENCH = """#!/usr/bin/env python3
import argparse, itertools, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("cases", nargs="+")
parser.add_argument("--sizes")
parser.add_argument("--output")
parser.add_argument("--tune", action="append")
given = parser.parse_args()
tunings = [""]
for tune in given.tune:
    knobs = [each.split("=") for each in tune.split(",")]
    for values in itertools.product(*(choices.split("/") for _, choices in knobs)):
        tunings.append("".join(f" {knob}={value}" for (knob, _), value in zip(knobs, values)))
rows = ["case,log2_n,jitprim_us,peer_us,peer"]
for case, size, tuning in itertools.product(given.cases, map(int, given.sizes.split(",")), tunings):
    time = 10
    if tuning == " scan.threads=256 scan.vectors=3" and size <= 16 and "32" in case:
        time = 8
    if tuning == " scan.threads=512 scan.vectors=1":
        time = {12: 1, 16: 1, 10: None}.get(size, 11)
    if tuning == " scan.threads=128 scan.vectors=9" and size in (18, 20) and len(tunings) > 9:
        time = 5
    if time:
        rows.append(f"{case}{tuning},{size},{time},10,CUB")
pathlib.Path(given.output).write_text("\\n".join(rows))
"""

WINNERS = [
    ["scan", "3-4", "-12", "threads=256", "vectors=3"],
    ["scan", "3-4", "13-16", "threads=256", "vectors=3"],
]


def rules(path):
    return [line.split() for line in path.read_text().splitlines() if line[:1].isalpha()]


class Tune(unittest.TestCase):
    def setUp(self):
        folder = Path(tempfile.mkdtemp(prefix="tuné "))
        self.addCleanup(shutil.rmtree, folder)
        self.tables = shutil.copytree(ROOT / "src/tuning", folder / "tuning")
        self.bench = folder / "bench"
        self.bench.write_text(BENCH)
        self.bench.chmod(0o755)

    def tune(self, *arguments):
        command = [sys.executable, "-B", ROOT / "tools/tune.py", *arguments]
        command += ["--bench", self.bench, "--tables", self.tables]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_a_new_gpu_gets_a_table_of_steady_winners(self):
        for _ in range(2):
            self.assertEqual(self.tune("Scan", "--target", "SM_89").stderr, "")
            self.assertEqual(rules(self.tables / "sm_89.txt"), WINNERS)

    def test_winners_go_last_in_their_family_and_nothing_else_is_lost(self):
        table = self.tables / "sm_90.txt"
        table.write_text(
            "scan * * threads=64\nscan 3-4 -12 unrolled=1 vectors=1\nfind * * single_block=9\n"
        )
        self.assertEqual(self.tune("scan", "--target", "sm_90").stderr, "")
        first = ["scan", "3-4", "-12", "unrolled=1", "vectors=3", "threads=256"]
        expected = [["scan", "*", "*", "threads=64"], first, WINNERS[1]]
        self.assertEqual(rules(table), [*expected, ["find", "*", "*", "single_block=9"]])

    def test_mistakes_are_named(self):
        self.assertIn("no sweep of scam", self.tune("scam", "--target", "sm_90").stderr)
        self.assertIn("../x is not of the form sm_90", self.tune("--target", "../x").stderr)
        self.bench.write_text("#!/bin/sh\necho cannot use the GPU >&2")
        self.assertIn("cannot use the GPU", self.tune("--target", "sm_90").stderr)

    def test_sweeps_name_real_knobs_and_cases(self):
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(ROOT / "tools"))
        sweeps = __import__("sweeps").SWEEPS
        cases = "".join(file.read_text() for file in ROOT.glob("bench/results/*.csv"))
        table = rules(self.tables / "sm_90.txt")
        for sweep in sweeps:
            family = sweep.family.split("/")[0]
            lines = " ".join(" ".join(rule) for rule in table if rule[0].split("/")[0] == family)
            for knob in re.findall(r"\w+=", " ".join(sweep.candidates)):
                self.assertIn(f" {knob}", lines)
            for case in sum(sweep.cases.values(), ()):
                self.assertIn(f"\n{case},", cases)


if __name__ == "__main__":
    unittest.main()
