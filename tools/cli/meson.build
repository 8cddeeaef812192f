# The command shares the library's private cache code, so it holds the library's objects itself.
jitprim_command = executable('jitprim', 'cache.c', 'cubin.c', 'info.c', 'main.c',
                             dependencies: jitprim_internals, install: true)
