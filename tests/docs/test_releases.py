"""What users had with an earlier release keeps working: its samples, programs and caches."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jitprim
import pytest

RELEASES = {"0.1.0": "e1e1df8"}
ROOT = Path(__file__).parents[2]
LIBRARY, COMMAND = Path(os.environ["LIBRARY"]), os.environ["JITPRIM"]
EXAMPLES = ["text_stats", "word_frequencies", "own_kernel"]


def run(*command, **settings):
    done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=RELEASES.values(), ids=RELEASES)
def release(request, tmp_path_factory):
    """The release's tree, with its library and examples built in build/."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", request.param], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    tree = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-xC", tree], input=archive.stdout, check=True)
    options = ["-Dtests=disabled", "-Dbuildtype=plain", f"-Dtoolkit={os.environ['TOOLKIT']}"]
    run("meson", "setup", *options, tree / "build", tree)
    run("ninja", "-C", tree / "build", *(f"docs/examples/{name}" for name in EXAMPLES))
    return tree


def count_words(release, text, **settings):
    examples = release / "build/docs/examples"
    report = run(examples / "text_stats", text, JITPRIM_BACKEND="cpu", **settings)
    counts = [line for line in report.splitlines() if line.startswith(("words", "adler32"))]
    return counts, run(examples / "word_frequencies", text, JITPRIM_BACKEND="cpu", **settings)


def test_its_programs_and_its_cache_work_with_this_library(release, tmp_path):
    text, cache = tmp_path / "text", tmp_path / "cache"
    text.write_text("to be or not to be\n" * 7)
    expected = count_words(release, text, JITPRIM_CACHE_DIR=str(cache))
    stored = {
        entry["key"] for entry in json.loads((cache / "v1/index.json").read_text())["entries"]
    }
    assert len(expected[0]) == 2
    assert len(stored) > 5

    today = {"LD_PRELOAD": str(LIBRARY), "JITPRIM_CACHE_DIR": str(cache)}
    assert count_words(release, text, **today) == expected
    run(release / "build/docs/examples/own_kernel", JITPRIM_BACKEND="cpu", **today)

    run(COMMAND, "cache", "verify", "--dir", cache)
    listed = json.loads(run(COMMAND, "cache", "list", "--json", "--dir", cache))
    assert stored < {entry["key"] for entry in listed}


def test_the_samples_of_its_manual_work_with_these_headers_and_this_package(release, tmp_path):
    tree = shutil.copytree(release, tmp_path / "tree", ignore=shutil.ignore_patterns("build"))
    shutil.rmtree(tree / "include")
    (tree / "include").symlink_to(ROOT / "include")
    package = f"pythonpath={Path(jitprim.__file__).parents[1]}"
    run(sys.executable, "-m", "pytest", "-o", package, tree / "tests/docs/test_samples.py")
