"""docs/examples/text_stats.c against Python's own splitting, wc and zlib."""

import os
import random
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

CHUNK_BYTES = 4 << 20


def reference(data):
    return {
        "bytes": str(len(data)),
        "lines": str(data.count(b"\n")),
        "words": str(len(data.split())),
        "longest line": str(max(map(len, data.split(b"\n")))),
        "adler32": f"{zlib.adler32(data):08x}",
    }


class Demo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)

    def run_demo(self, *arguments, piped=b"", cache="cache"):
        return subprocess.run(
            [os.environ["TEXT_STATS"], *arguments],
            input=piped,
            capture_output=True,
            env={**os.environ, "JITPRIM_CACHE_DIR": str(self.folder / cache), "LC_ALL": "C"},
        )

    def report(self, *arguments, **options):
        done = self.run_demo(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = dict(line.split(": ", 1) for line in done.stdout.decode().splitlines())
        if report["back end"].startswith("cpu") and "JITPRIM_BACKEND" not in os.environ:
            self.assertIn(b"cpu back end", done.stderr)
        return report

    def assert_right(self, report, data):
        expected = reference(data)
        self.assertEqual({name: report[name] for name in expected}, expected, data[:60])

    def check_file(self, data):
        path = self.folder / "a fïle's name.txt"
        path.write_bytes(data)
        self.assert_right(self.report(path), data)

    def test_small_files(self):
        for data in (
            b"",
            b"\n",
            b"x",
            b"\n\n\n",
            b"one line\n",
            b"short\nthe longest has no newline",
            b"the longest is first\nshort\n",
            b"windows\r\nline ends\r\n",
            b" \t\v\f\r all\x1cthe\x08white\x0espace ",
            "\ufeffna\u00efve\u00a0caf\u00e9 \u65e5\u672c\n".encode(),
            b"\0\0 \xff\x80\x85\n\0",
        ):
            self.check_file(data)

    def test_random_files(self):
        generator = random.Random(1)
        for size in (31, 4097, 65521, 300_001):
            self.check_file(generator.randbytes(size))
            self.check_file(bytes(generator.choices(b"ab \n", (40, 40, 19, 1), k=size)))
        self.check_file(b"\xff" * 200_000)

    def test_agrees_with_wc(self):
        with open(__file__, "rb") as source:
            counts = subprocess.check_output(["wc", "-l", "-w", "-c"], stdin=source, text=True)
        report = self.report(__file__)
        self.assertEqual([report["lines"], report["words"], report["bytes"]], counts.split())

    def test_a_pipe_with_a_word_across_two_chunks(self):
        data = random.Random(2).randbytes(CHUNK_BYTES - 30_000) + b"x" * 60_000 + b"\nend"
        self.assert_right(self.report("-", piped=data), data)

    def test_a_second_run_compiles_nothing(self):
        first, second = (self.report(__file__, cache="fresh")["kernels"] for _ in range(2))
        self.assertRegex(first, r"^[1-9]\d* compiled .* 0 from the cache$")
        self.assertRegex(second, r"^0 compiled .* [1-9]\d* from the cache$")

    def test_bad_arguments_name_the_cause(self):
        for arguments, cause in (
            ([self.folder], b"Is a directory"),
            ([self.folder / "missing"], b"missing: No such file"),
            ([], b"one file"),
            ([__file__, __file__], b"one file"),
        ):
            done = self.run_demo(*arguments)
            self.assertGreater(done.returncode, 0)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, b"")


if __name__ == "__main__":
    unittest.main()
