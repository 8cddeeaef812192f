differential = executable('test_differential', files(
  'arrays.c',
  'batch.c',
  'case.c',
  'copy_batched.c',
  'data.c',
  'elementwise.c',
  'extents.c',
  'fold.c',
  'groups.c',
  'histogram.c',
  'items.c',
  'main.c',
  'merges.c',
  'order.c',
  'predicates.c',
  'quick.c',
  'records.c',
  'reductions.c',
  'runs.c',
  'scale.c',
  'scans.c',
  'segments.c',
  'selections.c',
  'sorts.c',
), c_args: [test_cache_flag, '-fno-strict-aliasing'], dependencies: test_support)

# It takes all cores by itself.
test('differential', differential, suite: 'differential', timeout: 1200,
     env: get_option('b_sanitize') == 'none' ? environment() : test_env, is_parallel: false, priority: -1)

# Nothing is launched, so the kernels need no code.
sweep = executable('test_sweep', 'sweep.c', dependencies: test_support)
foreach part : ['1', '2']
  test('sweep_' + part, sweep, args: ['--part', part + '/2'],
       env: {'JITPRIM_CXXFLAGS': '-O0 -DJP_CHECKS_ONLY'}, suite: 'compile', timeout: 900)
endforeach
