"""docs/examples/word_frequencies.c against sort and uniq -c."""

import os
import random
import subprocess
import unittest
from pathlib import Path

PIPELINE = r"tr -s ' \t\v\f\r' '\n' | grep -a . | sort | uniq -c | sort -s -k1,1rn"


def run_example(*arguments: str, piped: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [os.environ["WORD_FREQUENCIES"], *arguments],
        input=piped,
        capture_output=True,
        env={**os.environ, "LC_ALL": "C"},
    )


def reference(text: bytes, k: int) -> list[bytes]:
    lines = subprocess.check_output(
        PIPELINE, shell=True, input=text, env={**os.environ, "LC_ALL": "C"}
    )
    return lines.splitlines()[:k]


class WordFrequencies(unittest.TestCase):
    def check(self, text: bytes, k: int) -> None:
        done = run_example("-", str(k), piped=text)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout.splitlines(), reference(text, k), text[:60])

    def test_small_texts(self) -> None:
        for text in (
            b"",
            b" \n",
            b"x",
            b"a b c d e f g",
            b"to be\tor\r\nnot  to\vbe\f",
            b"a a\0 a\0\0 a\0 \xff \x80a a",
            b"prefixes prefixesB prefixesA prefixesAA prefixe prefixesB prefixesA",
            "naïve 日本 café 日本".encode(),
        ):
            self.check(text, 20)

    def test_a_text_with_common_and_rare_words(self) -> None:
        generator = random.Random(1)
        words = [bytes(generator.choices(b"ab", k=generator.randint(1, 14))) for _ in range(3000)]
        words += [b"long" * 2000 + b"a", b"long" * 2000 + b"b"]
        weights = [1 / rank for rank in range(1, len(words) + 1)]
        text = b" ".join(generator.choices(words, weights, k=20_000) + words[-2:] * 3)
        for k in (1, 20, 1_000_000):
            self.check(text, k)

    def test_a_file_shows_ten_words(self) -> None:
        done = run_example(__file__)
        self.assertEqual(done.stdout.splitlines(), reference(Path(__file__).read_bytes(), 10))

    def test_bad_arguments_name_the_cause(self) -> None:
        folder = Path(__file__).parent
        for arguments, cause in (
            ([str(folder)], b"Is a directory"),
            ([str(folder / "missing")], b"missing: No such file"),
            ([], b"one file"),
            ([__file__, "0"], b"0 is not a positive number"),
            ([__file__, "ten"], b"ten is not a positive number"),
        ):
            done = run_example(*arguments)
            self.assertGreater(done.returncode, 0)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, b"")


if __name__ == "__main__":
    unittest.main()
