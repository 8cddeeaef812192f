# The command shares the library's private code, so it holds the library's objects itself. It needs
# all of them: a context finds the knobs that JITPRIM_TUNE may name in those of the primitives.
jitprim_command = executable('jitprim', 'main.c', command_sources,
                             objects: libjitprim.extract_all_objects(recursive: true),
                             include_directories: library_includes,
                             dependencies: library_deps, install: true)
