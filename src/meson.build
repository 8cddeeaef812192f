config = configure_file(output: 'config.h', configuration: {
  'JPI_VERSION': '"@0@"'.format(meson.project_version()),
  'JPI_CUDA_ROOT': '"@0@"'.format(nvrtc_root),
})

subdir('recording')
subdir('tuning')

sources = files(
  'backend/cpu/command.c',
  'backend/cpu/compiler.c',
  'backend/cpu/device.c',
  'backend/cpu/fiber.c',
  'backend/cpu/grid.c',
  'backend/cpu/module.c',
  'backend/cpu/temporary.c',
  'backend/cpu/warp.c',
  'backend/cuda/clamp_fault.c',
  'backend/cuda/compile_only.c',
  'backend/cuda/compiler.c',
  'backend/cuda/device.c',
  'backend/cuda/driver.c',
  'backend/cuda/kernel.c',
  'backend/cuda/memory.c',
  'backend/cuda/nvrtc_loader.c',
  'backend/cuda/pool.c',
  'backend/cuda/target.c',
  'backend/cuda/upload.c',
  'base/code.c',
  'base/error.c',
  'base/fork.c',
  'base/layout.c',
  'base/list.c',
  'base/log.c',
  'base/tensor_overlap.c',
  'base/types.c',
  'base/versioned.c',
  'base/views.c',
  'cache/cache.c',
  'cache/entry.c',
  'cache/folder.c',
  'cache/index.c',
  'cache/settings.c',
  'cache/tally.c',
  'cache/upkeep.c',
  'jit/build.c',
  'jit/diagnostics.c',
  'jit/dialect.c',
  'jit/form.c',
  'jit/glue.c',
  'jit/identity.c',
  'jit/includes.c',
  'jit/jit.c',
  'jit/nesting.c',
  'jit/own_kernel.c',
  'jit/prelude.c',
  'jit/sources.c',
  'jit/syntax.c',
  'jit/text.c',
  'jit/unit.c',
  'primitives/comm/across.c',
  'primitives/comm/collectives.c',
  'primitives/comm/folds.c',
  'primitives/comm/group_by.c',
  'primitives/comm/histogram.c',
  'primitives/comm/picks.c',
  'primitives/comm/sort.c',
  'primitives/comm/splitters.c',
  'primitives/comm/team.c',
  'primitives/comm/terms.c',
  'primitives/common/accumulator.c',
  'primitives/common/order.c',
  'primitives/common/segments.c',
  'primitives/copy/copy_batched.c',
  'primitives/copy/copy_strided.c',
  'primitives/engines/columns.c',
  'primitives/engines/compaction.c',
  'primitives/engines/fold.c',
  'primitives/engines/merge_tile.c',
  'primitives/engines/records.c',
  'primitives/engines/transposed.c',
  'primitives/engines/walker.c',
  'primitives/group/by_index.c',
  'primitives/group/group_by.c',
  'primitives/group/hashing.c',
  'primitives/group/index_sort.c',
  'primitives/group/join.c',
  'primitives/group/rows.c',
  'primitives/group/shared_bins.c',
  'primitives/group/sorting.c',
  'primitives/histogram/channels.c',
  'primitives/histogram/histogram.c',
  'primitives/histogram/weights.c',
  'primitives/merge/merge.c',
  'primitives/reduce/extrema.c',
  'primitives/reduce/reduce.c',
  'primitives/reduce/spmv.c',
  'primitives/scan/scan.c',
  'primitives/search/find.c',
  'primitives/search/search.c',
  'primitives/select/run_length_decode.c',
  'primitives/select/runs.c',
  'primitives/select/select.c',
  'primitives/sort/merge_sort.c',
  'primitives/sort/radix_sort.c',
  'primitives/sort/sample_sort.c',
  'primitives/sort/segmented_sort.c',
  'primitives/sort/sort.c',
  'primitives/sort/whole_sort.c',
  'primitives/top_k/floyd_rivest.c',
  'primitives/top_k/nth.c',
  'primitives/top_k/query.c',
  'primitives/top_k/top_k.c',
  'primitives/transform/adjacent_difference.c',
  'primitives/transform/for_each.c',
  'primitives/transform/transform.c',
  'recording/json.c',
  'recording/line.c',
  'recording/recorder.c',
  'runtime/bad_data.c',
  'runtime/context.c',
  'runtime/fetch.c',
  'runtime/launch.c',
  'runtime/memory.c',
  'runtime/operands.c',
  'runtime/options.c',
  'runtime/overlaps.c',
  'runtime/plan.c',
  'runtime/prepare.c',
  'runtime/queue.c',
  'runtime/run.c',
  'runtime/specialise.c',
  'runtime/sweep.c',
  'runtime/trace.c',
  'runtime/transfer.c',
  'tuning/tuning.c',
)

library_includes = [public_include, include_directories('.'), kernels_include]
cjson = dependency('libcjson', required: false)
xxhash = dependency('libxxhash', required: false)
if not cjson.found() or not xxhash.found()
  error('@0@ was not found. On Debian and Ubuntu: apt-get install @1@'.format(
        cjson.found() ? 'xxHash' : 'cJSON', 'libcjson-dev libxxhash-dev pkg-config'))
endif
linked_deps = [cjson, xxhash, dependency('threads'),
               cc.find_library('dl', required: false), cc.find_library('m')]
library_deps = [cuda_headers, linked_deps]

# The driver calls back into the library when a graph dies, so it must outlive a dlclose.
library_link_args = ['-Wl,-z,nodelete',
                     '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
libjitprim = shared_library('jitprim', sources, embedded_kernels, tuning_tables, schemas,
                            version: meson.project_version(), soversion: '0',
                            include_directories: library_includes,
                            dependencies: library_deps, gnu_symbol_visibility: 'hidden',
                            link_args: library_link_args, link_depends: 'exports.map', install: true)

# Primitives and tuning families list themselves in sections, which no symbol refers to. Prelinking
# makes them one object, so a program gets them all.
has_archive = get_option('default_library') != 'shared'
if has_archive
  libjitprim_a = static_library('jitprim', objects: libjitprim.extract_all_objects(recursive: true),
                                dependencies: linked_deps, prelink: true, install: true)
endif

# For the programs in this tree that use the private functions, or build the library another way.
library_sources = [sources, embedded_kernels, tuning_tables, schemas]
jitprim_internals = declare_dependency(
  link_whole: static_library('jitprim_internals', objects: libjitprim.extract_all_objects(recursive: true)),
  include_directories: library_includes, dependencies: library_deps)

if meson.can_run_host_binaries()
  custom_target('tables_checked', output: 'tables.checked', capture: true, build_by_default: true,
                command: executable('check_tables', 'tuning/check_tables.c',
                                    dependencies: jitprim_internals))
endif

foreach file : ['jitprim-config.cmake', 'jitprim-config-version.cmake']
  configure_file(input: 'cmake' / file + '.in', output: file,
                 install_dir: get_option('libdir') / 'cmake/jitprim', configuration: {
    'VERSION': meson.project_version(),
    'INSTALLED_IN': get_option('prefix') / get_option('libdir') / 'cmake/jitprim',
    'HEADERS_IN': get_option('prefix') / get_option('includedir'),
  })
endforeach

subdir('python')
