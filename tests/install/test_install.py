"""The installed library, headers and jitprim.pc, as a user's build sees them."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(__file__).with_name("program.c")
NVCC_PROGRAM = Path(__file__).with_name("nvcc_program.cu")
POINTER_TYPES = Path(__file__).with_name("pointer_types.c")
OWNERS = Path(__file__).with_name("owners.cpp")
NO_GPU = 77
RESULTS = "dot 70.5\n2 1 17\n6 7 15\n-6 -5 13\n-12 -10 11\n"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
C11 = ["cc", "-x", "c", "-std=c11", *WARNINGS]
CXX17 = ["c++", "-x", "c++", "-std=c++17", *WARNINGS]
CXX20 = ["c++", "-x", "c++", "-std=c++20", *WARNINGS]


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **settings})
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def prepend(folder, variable):
    return {variable: os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))}


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        run("meson", "install", "--no-rebuild", "-C", os.environ["BUILD_DIR"], DESTDIR=scratch.name)
        cls.prefix = cls.folder / os.environ["PREFIX"].lstrip("/")
        cls.libdir = cls.prefix / os.environ["LIBDIR"]

    def flags(self, *wanted):
        moved = f"--define-variable=prefix={self.prefix}"
        found = prepend(self.libdir / "pkgconfig", "PKG_CONFIG_PATH")
        return shlex.split(run("pkg-config", moved, *wanted, "jitprim", **found))

    def build_program(self, compiler, source=PROGRAM):
        program = self.folder / "program"
        # Zero is the default of every field, so initialisers name only a few.
        quiet = "-Wno-missing-field-initializers"
        run(*compiler, quiet, source, "-o", program, *self.flags("--cflags", "--libs"))
        return program

    def run_program(self, program):
        found = prepend(self.libdir, "LD_LIBRARY_PATH")
        return run(program, JITPRIM_CACHE_DIR=str(self.folder / "cache"), **found)

    def test_a_program_compiles_its_kernels_once_whether_c_or_cxx(self):
        program = self.build_program(C11)
        self.assertEqual(self.run_program(program), RESULTS + "compiled\n")
        self.assertEqual(self.run_program(program), RESULTS + "cached\n")
        self.assertEqual(self.run_program(self.build_program(CXX20)), RESULTS + "cached\n")

    def test_a_pointer_gives_its_built_in_type(self):
        for compiler in (C11, CXX20):
            self.assertEqual(self.run_program(self.build_program(compiler, POINTER_TYPES)), "")

    def test_a_pointer_to_no_built_in_type_does_not_compile(self):
        for pointer in ("(void *)items", "(Point *)items", "(long double *)items", "&next", "NULL"):
            for compiler in (C11, CXX20):
                command = [*compiler, "-w", "-fsyntax-only", f"-DREFUSED={pointer}", POINTER_TYPES]
                with self.assertRaisesRegex(AssertionError, "_Generic|jp_name_of_"):
                    run(*command, *self.flags("--cflags"))

    def test_cxx_objects_own_what_they_point_to(self):
        compiler = [*CXX17, "-O2", "-Wshadow", "-fsanitize=address"]
        self.assertEqual(self.run_program(self.build_program(compiler, OWNERS)), "")

    def test_cmake_finds_the_package(self):
        build, found = self.folder / "cmake", f"-DCMAKE_PREFIX_PATH={self.prefix}"
        run("cmake", "-G", "Ninja", "-S", PROGRAM.parent, "-B", build, found)
        run("cmake", "--build", build)
        printed = run(build / "program", JITPRIM_CACHE_DIR=str(build / "cache"))
        self.assertEqual(printed, RESULTS + "compiled\n")

    def test_each_header_compiles_alone_with_no_padding(self):
        headers = sorted((self.prefix / "include/jitprim").glob("*.h"))
        self.assertIn("jitprim.h", [header.name for header in headers])
        headers.remove(self.prefix / "include/jitprim/mpi.h")  # needs an MPI; see tests/embedding
        for compiler in (C11, CXX17):
            run(*compiler, "-Wpadded", "-fsyntax-only", *headers)

    def cooperative_headers(self):
        folder = self.prefix / "include/jitprim"
        headers = [
            header for level in ("thread", "warp", "block") for header in (folder / level).iterdir()
        ]
        self.assertIn(folder / "block/scan.cuh", headers)
        return headers

    def test_each_cooperative_header_compiles_alone(self):
        host = ["c++", "-x", "c++", "-std=c++20", "-DJP_HOST", "-nostdinc", "-fsyntax-only", "-w"]
        run(*host, *self.flags("--cflags"), *self.cooperative_headers())

    def test_nvcc_builds_a_program_on_the_cooperative_headers(self):
        nvcc, program = os.environ["NVCC"], self.folder / "nvcc_program"
        if not os.access(nvcc, os.X_OK):
            self.skipTest("no nvcc")
        options = ["-std=c++17", "-arch=sm_75", "-Werror=all-warnings", *self.flags("--cflags")]
        options += [f"--pre-include={header}" for header in self.cooperative_headers()]
        run(nvcc, *options, NVCC_PROGRAM, "-o", program)
        done = subprocess.run(program, capture_output=True, text=True)
        if done.returncode != NO_GPU:
            self.assertEqual((done.returncode, done.stdout), (0, "1 3 5050 5050\n"))

    def test_the_library_is_versioned_and_links_no_cuda(self):
        dynamic = run("readelf", "--dynamic", self.libdir / "libjitprim.so")
        self.assertIn("[libjitprim.so.0]", dynamic)
        self.assertNotRegex(dynamic, "libcuda|libnvrtc")


if __name__ == "__main__":
    unittest.main()
