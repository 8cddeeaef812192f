"""Programs that were recorded on the cpu back end run on a GPU with no NVRTC, on larger input."""

import collections
import os
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from test_install import run

SCRIPT = """
import sys, numpy as np, jitprim
n = int(sys.argv[1])
x = np.random.default_rng(1).integers(-1000, 1000, n)
limit = n % 100
kept = jitprim.select(x, lambda v: v > limit)
assert np.array_equal(kept, x[x > limit])
assert np.array_equal(jitprim.scan(kept, "a + b"), np.cumsum(kept))
assert jitprim.reduce(x, '#include "mine.h"\\ntwice_max(a, b) / 2') == x.max()
print(jitprim.info().backend, jitprim.info().compiles)
"""
HEADER = "#include <cuda_fp16.h>\nlong twice_max(long a, long b) { return 2 * max(a, b); }\n"


class Shipping(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)
        os.environ.update(JITPRIM_CACHE_DIR="own", JITPRIM_INCLUDE_PATH=".")
        self.target = gpu_target()
        if not self.target:
            self.skipTest("no GPU")

    def ship(self, command, target, *program):
        run(*program, JITPRIM_BACKEND="cpu", JITPRIM_RECORD="calls")
        options = ["--target", target, "--dir", "kernels"]
        print(run(*command, "cache", "build", "calls", *options, CUDA_VISIBLE_DEVICES=""))

    def run_shipped(self, *program):
        """The loader lists all that it looks for, so NVRTC is not even sought."""
        settings = {"JITPRIM_READ_ONLY_CACHE_DIRS": "kernels", "JITPRIM_BACKEND": "cuda"}
        printed = run(*program, **settings, LD_DEBUG="libs", LD_DEBUG_OUTPUT="loader")
        sought = "".join(log.read_text() for log in Path().glob("loader.*"))
        self.assertIn("libcuda.so", sought)
        self.assertNotIn("libnvrtc", sought)
        return printed

    def test_the_word_frequencies(self):
        program, draw = os.environ["WORD_FREQUENCIES"], random.Random(1)
        words = [f"word{int(draw.paretovariate(0.3)) % 50000}" for _ in range(2_000_000)]
        Path("small").write_text("to be or not to be")
        Path("large").write_text(" ".join(words))
        self.ship([os.environ["JITPRIM"]], self.target, program, "small", "2")
        printed = self.run_shipped(program, "large", "300")
        self.assertEqual(printed, run(program, "large", "300", JITPRIM_BACKEND="cuda"))
        word, count = collections.Counter(words).most_common(1)[0]
        self.assertRegex(printed, rf"\b{count}\s+{word}\b")

    def test_a_python_script(self):
        Path("script.py").write_text(SCRIPT)
        Path("mine.h").write_text(HEADER)
        self.ship([sys.executable, "-m", "jitprim"], self.target, sys.executable, "script.py", "50")
        self.assertEqual(self.run_shipped(sys.executable, "script.py", "30000007"), "cuda 0\n")

    def test_the_example_as_ptx_of_the_oldest_target(self):
        program = os.environ["SHIP_CACHE"]
        self.ship([os.environ["JITPRIM"]], "compute_75", program, "100")
        self.assertRegex(
            self.run_shipped(program, "4200000000"), "^600000000 multiples.*\n.* 0 compiled"
        )


def gpu_target():
    info = subprocess.run([os.environ["JITPRIM"], "info"], capture_output=True, text=True).stdout
    found = re.search(r"^GPU .*\b(sm_\d+)", info, re.MULTILINE)
    return found and os.environ.get("JITPRIM_BACKEND") != "cpu" and found[1]


if __name__ == "__main__":
    unittest.main()
