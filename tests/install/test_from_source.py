"""The ways to build jitprim from its source: pip, and a Meson subproject.

Each works on a copy of the tree. Nothing is fetched, and the C is not optimised, for speed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from test_install import PROGRAM, RESULTS, run

ROOT = Path(__file__).parents[2]
SOURCES = "README.md include kernels_src meson.build meson_options.txt pyproject.toml src"
QUICK = ["-Doptimization=0", "-Ddebug=false", f"-Dtoolkit={os.environ['TOOLKIT']}"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
USE = "import jitprim; print(jitprim.reduce([3, 9, 4], 'a > b ? a : b'), jitprim.__file__)"
PARENT = """project('program', 'c')
executable('program', 'program.c', dependencies: dependency('jitprim'))
"""
# It names no primitive's function, so nothing tells the linker that it needs one.
PREPARE = """#include <jitprim/jitprim.h>
#include <stdio.h>
int main(void) {
    jp_context *context;
    jp_view items = JP_ARRAY(JP_F32, NULL);
    int failed = jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context) ||
        jp_prepare(context, JP_ARGS(transform, .in = items, .out = items, .n = 1), NULL);
    puts(failed ? jp_last_error() : "prepared");
}
"""


class FromSource(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.tree = cls.folder / "subprojects/jitprim"
        for name in (*SOURCES.split(), "tools"):
            (cls.tree / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, cls.tree / name
            )
        git = ["git", "-C", cls.tree, "-c", "user.name=test", "-c", "user.email=test@invalid"]
        run(*git, "init")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "-m", "All")
        cls.settings = [f"--config-setting=setup-args={option}" for option in QUICK]
        offline = ["--no-isolation", "--skip-dependency-check", *cls.settings]
        run(sys.executable, "-m", "build", "--sdist", "--wheel", *offline, cls.tree)

    def install_and_use(self, requirement, name):
        target = self.folder / name
        options = [*OFFLINE, *self.settings, "--target", target]
        run(sys.executable, "-m", "pip", "install", *options, requirement)
        names = {path.name.split("-")[0].removesuffix(".libs") for path in target.iterdir()}
        self.assertEqual(names, {"jitprim", "bin"})
        self.assertTrue((target / "jitprim/py.typed").exists())
        path = os.pathsep.join([str(target), os.environ["PYTHONPATH"]])
        printed = run(sys.executable, "-c", USE, PYTHONPATH=path, JITPRIM_CACHE_DIR=str(target))
        self.assertEqual(printed, f"9 {target}/jitprim/__init__.py\n")
        self.assertIn("cache build", run(target / "bin/jitprim", "--help", PYTHONPATH=path))
        return target

    def test_one_wheel_suits_every_python_and_holds_its_libraries(self):
        run(ROOT / "tools/wheel", next(self.tree.glob("dist/*.whl")))
        (wheel,) = self.tree.glob("dist/*.whl")
        self.assertIn("-cp310-abi3-manylinux", wheel.name)
        target = self.install_and_use(wheel, "wheel")
        libraries = run("ldd", target / "jitprim/_core.abi3.so")
        for name in ("libcjson", "libxxhash"):
            self.assertRegex(libraries, rf"{name}\S* => {target}/")

    def test_pip_says_what_to_install(self):
        hidden = {**os.environ, "PKG_CONFIG_LIBDIR": str(self.folder), "CMAKE": "false"}
        command = [sys.executable, "-m", "pip", "wheel", *OFFLINE, *self.settings, self.tree]
        done = subprocess.run(command, env=hidden, cwd=self.folder, capture_output=True, text=True)
        self.assertRegex(done.stderr, "cJSON was not found.* apt-get install libcjson-dev")

    def test_pip_installs_the_sdist(self):
        self.install_and_use(next(self.tree.glob("dist/*.tar.gz")), "sdist")

    def test_pip_installs_from_git(self):
        self.install_and_use(f"git+{self.tree.as_uri()}", "git")

    def test_a_meson_subproject_shared_and_static(self):
        (self.folder / "meson.build").write_text(PARENT)
        shutil.copy(PROGRAM, self.folder)
        build = self.folder / "build"
        options = [option.replace("-Dtoolkit", "-Djitprim:toolkit") for option in QUICK]
        run("meson", "setup", "--force-fallback-for=jitprim", *options, build, self.folder)
        run("ninja", "-C", build)
        printed = run(build / "program", JITPRIM_CACHE_DIR=str(build / "cache"))
        self.assertEqual(printed, RESULTS + "compiled\n")

        prefix = self.folder / "prefix"
        static = ["-Ddefault_library=static", f"--prefix={prefix}", "--libdir=lib"]
        run("meson", "configure", *static, build)
        run("meson", "install", "-C", build)
        self.assertNotIn("libjitprim", run("readelf", "--dynamic", build / "program"))
        printed = run(build / "program", JITPRIM_CACHE_DIR=str(build / "cache"))
        self.assertEqual(printed, RESULTS + "cached\n")

        # The installed archive, by the manual's command.
        (build / "prepare.c").write_text(PREPARE)
        link = "cc prepare.c $(pkg-config --static --cflags --libs jitprim"
        link += " | sed s/-ljitprim/-l:libjitprim.a/)"
        run(
            "sh",
            "-c",
            f"cd $BUILD && {link}",
            BUILD=build,
            PKG_CONFIG_PATH=prefix / "lib/pkgconfig",
        )
        self.assertNotIn("libjitprim", run("readelf", "--dynamic", build / "a.out"))
        self.assertEqual(run(build / "a.out", JITPRIM_CACHE_DIR=str(build / "cache")), "prepared\n")

        found = f"-DCMAKE_PREFIX_PATH={prefix}"
        run("cmake", "-G", "Ninja", "-S", PROGRAM.parent, "-B", build / "cmake", found)
        run("cmake", "--build", build / "cmake", "--target", "static_program")
        program = build / "cmake/static_program"
        self.assertNotIn("libjitprim", run("readelf", "--dynamic", program))
        self.assertEqual(run(program, JITPRIM_CACHE_DIR=str(build / "cache")), RESULTS + "cached\n")


if __name__ == "__main__":
    unittest.main()
