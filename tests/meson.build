# Long tests have a high priority, so that no core idles at the end.
#
# Each file is one executable. support/test.h says how to write one.
test_files = [
  'cooperative/block_pieces.c',
  'cooperative/thread_pieces.c',
  'cooperative/warp_pieces.c',
  'interface/bad_data.c',
  'interface/bad_input.c',
  'interface/big_items.c',
  'interface/comparators.c',
  'interface/cpu_diagnostics.c',
  'interface/dialect.c',
  'interface/numbers.c',
  'interface/prepare.c',
  'interface/registers.c',
  'interface/runtime.c',
  'interface/source_text.c',
  'interface/tensors.c',
  'interface/tuning.c',
  'interface/versioning.c',
  'interface/views.c',
  'primitives/adjacent_difference.c',
  'primitives/axes.c',
  'primitives/by_key.c',
  'primitives/columns.c',
  'primitives/comm.c',
  'primitives/comm_costs.c',
  'primitives/comm_failures.c',
  'primitives/copy_batched.c',
  'primitives/copy_strided.c',
  'primitives/extrema.c',
  'primitives/find.c',
  'primitives/for_each.c',
  'primitives/group_by.c',
  'primitives/histogram.c',
  'primitives/histogram_arguments.c',
  'primitives/histogram_weights.c',
  'primitives/join.c',
  'primitives/launch.c',
  'primitives/merge.c',
  'primitives/merge_sort.c',
  'primitives/nth.c',
  'primitives/partition.c',
  'primitives/radix_sort.c',
  'primitives/reduce.c',
  'primitives/reduce_by_index.c',
  'primitives/run_length.c',
  'primitives/sample_sort.c',
  'primitives/scan.c',
  'primitives/scan_by_key.c',
  'primitives/search.c',
  'primitives/segmented_reduce.c',
  'primitives/segmented_scan.c',
  'primitives/segmented_sort.c',
  'primitives/select.c',
  'primitives/sort.c',
  'primitives/spmv.c',
  'primitives/top_k.c',
  'primitives/transform.c',
  'tools/trace_checks.c',
]

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

support_deps = [jitprim_dep, cmocka, dependency('threads'), cc.find_library('dl', required: false),
                cc.find_library('m')]
test_cache_flag = '-DTEST_CACHE_DIR="@0@"'.format(meson.current_build_dir() / 'kernel-cache')
support = static_library('test_support', files(
  'support/axes.c',
  'support/buffers.c',
  'support/calls.c',
  'support/checks.c',
  'support/comparators.c',
  'support/driver.c',
  'support/fixture.c',
  'support/keys.c',
  'support/layouts.c',
  'support/main.c',
  'support/numbers.c',
  'support/operators.c',
  'support/picks.c',
  'support/pieces.c',
  'support/radix.c',
  'support/ranks.c',
  'support/sizes.c',
  'support/trace.c',
), c_args: test_cache_flag, dependencies: [support_deps, cuda_headers])
test_support = declare_dependency(link_with: support, include_directories: '.',
                                  dependencies: support_deps)

# Compiling takes most of the time, and the cpu back end's kernels compile in two thirds of it when
# little optimised. The differential test has users' flags. A sanitized build sanitizes kernels too.
test_env = environment()
if get_option('b_sanitize') != 'none'
  test_env.set('JITPRIM_CXXFLAGS',
               '-g1 -O0 -fno-sanitize-recover=all -fsanitize=' + get_option('b_sanitize'))
  test_env.set('UBSAN_OPTIONS', 'halt_on_error=1:print_stacktrace=1')
else
  test_env.set('JITPRIM_CXXFLAGS', '-Og')
endif

test_objects = []
foreach file : test_files
  program = executable('test_' + fs.stem(file), file, dependencies: test_support,
                       override_options: 'optimization=g')
  if file != 'interface/registers.c' # all of which is in the suite `compile`
    test(fs.stem(file), program, env: test_env, suite: fs.parent(file), timeout: 900)
  endif
  test_objects += program.extract_all_objects(recursive: false)
endforeach

# The suites that cut across files share a program, so that a GPU or its sanitizer seldom starts.
test_all = executable('test_all', 'support/main.c', objects: test_objects,
                      dependencies: test_support)
foreach part : ['1', '2', '3', '4']
  test('sanitize_' + part, test_all, args: ['--sanitize', '--part', part + '/4'], env: test_env,
       suite: 'sanitize', timeout: 900)
  test('compile_' + part, test_all, args: ['--compile', '--part', part + '/4'], env: test_env,
       suite: 'compile', timeout: 900, priority: 1)
endforeach
test('huge', test_all, args: '--huge', env: test_env, suite: 'huge', timeout: 900,
     is_parallel: false, priority: -1)
test('alone', test_all, args: '--alone', env: test_env, suite: 'alone', timeout: 900,
     is_parallel: false, priority: -1)
# These run only when named, as in `meson test --suite compile`. The first repeats other tests, and the
# second checks only what compilers and packagers make.
add_test_setup('default', exclude_suites: ['sanitize', 'compile'], is_default: true)

if get_option('b_sanitize') == 'none'
  cxx = find_program('c++', 'clang++', required: get_option('tests'), disabler: true)
  custom_target('kernels_checked', output: 'kernels.checked', input: embedded_kernels, capture: true,
                command: [python, files('../tools/check_kernels.py'), cxx,
                          meson.project_build_root() / 'kernels_src'], build_by_default: true)
  test('abi', python, args: [files('interface/test_abi.py'), '-v'], depends: libjitprim,
       env: {'LIBRARY': libjitprim.full_path()}, suite: 'interface', timeout: 120)
endif

test('tuning_tables',
     executable('test_tuning_tables', 'interface/tuning_tables.c',
                dependencies: [jitprim_internals, test_support],
                link_args: '-Wl,--wrap=jpi_tuning_tables'), suite: 'interface')
test('tune', python, args: [files('tools/test_tune.py'), '-v'], suite: 'tools')
test('check_reached', python, args: [files('tools/test_check_reached.py'), '-v'], suite: 'tools')

foreach folder : ['differential', 'cache', 'embedding', 'install', 'demo', 'python', 'docs']
  subdir(folder)
endforeach
