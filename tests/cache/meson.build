client = executable('client', 'client.c', 'flaky_files.c', c_args: '-U_FORTIFY_SOURCE',
                    dependencies: [jitprim_dep, dependency('threads')], export_dynamic: true)
reloader = executable('reloader', 'reloader.c', include_directories: public_include,
                      dependencies: cc.find_library('dl', required: false))
programs = [client, reloader, ship_cache, jitprim_command]

harness_args = []
foreach name, path : {
  'SOURCE_DIR': meson.current_source_dir(),
  'SCRATCH_DIR': meson.current_build_dir(),
  'CLIENT_PATH': client.full_path(),
  'COMMAND_PATH': jitprim_command.full_path(),
  'LIBRARY_PATH': libjitprim.full_path(),
  'RELOADER_PATH': reloader.full_path(),
  'SHIP_PATH': ship_cache.full_path(),
  'TOOLKIT_DIR': cuda_root,
}
  harness_args += '-D@0@="@1@"'.format(name, path)
endforeach
harness_deps = [test_support, dependency('libcjson')]
harness = declare_dependency(
  link_with: static_library('cache_harness', 'harness.c', c_args: harness_args,
                            dependencies: harness_deps),
  compile_args: harness_args, dependencies: harness_deps)

cache_tests = {
  'command': [],
  'coverage': [jitprim_internals],
  'faults': [],
  'includes': [],
  'keys': [],
  'process': [],
  'shipping': [],
  'store': [jitprim_internals],
}

# These replace malloc or bring a sanitizer of their own, so they cannot join a sanitized build.
if get_option('b_sanitize') == 'none'
  cache_tests += {
    'allocations': [],
    'threads': [declare_dependency(
      sources: library_sources, include_directories: library_includes, dependencies: library_deps,
      compile_args: ['-fsanitize=thread', '-O1'], link_args: '-fsanitize=thread')],
  }
  subdir('fuzz')
endif

foreach name, deps : cache_tests
  program = executable('test_cache_' + name, name + '.c', dependencies: deps + harness,
                       export_dynamic: true)
  test('cache_' + name, program, depends: programs, env: test_env, suite: 'cache', timeout: 900)
  if name in ['command', 'store']
    test('sanitize_cache_' + name, program, depends: programs, env: test_env, suite: 'sanitize',
         timeout: 900)
  endif
endforeach

benchmark('cache_scale', executable('cache_scale', 'scale.c',
                                    dependencies: [jitprim_internals, harness]), timeout: 600)
