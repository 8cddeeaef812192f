config = configure_file(output: 'config.h', configuration: {
  'JPI_VERSION': '"@0@"'.format(meson.project_version()),
  'JPI_CUDA_ROOT': '"@0@"'.format(cuda_root),
})

sources = files(
  'backend/cuda/compile_only.c',
  'backend/cuda/compiler.c',
  'backend/cuda/device.c',
  'backend/cuda/driver.c',
  'backend/cuda/kernel.c',
  'backend/cuda/memory.c',
  'backend/cuda/nvrtc_loader.c',
  'backend/cuda/target.c',
  'backend/cpu/command.c',
  'backend/cpu/compiler.c',
  'backend/cpu/device.c',
  'backend/cpu/fiber.c',
  'backend/cpu/grid.c',
  'backend/cpu/module.c',
  'backend/cpu/temporary.c',
  'backend/cpu/warp.c',
  'base/error.c',
  'base/fork.c',
  'base/log.c',
  'base/versioned.c',
  'cache/cache.c',
  'cache/entry.c',
  'cache/folder.c',
  'cache/index.c',
  'cache/settings.c',
  'cache/tally.c',
  'cache/upkeep.c',
  'runtime/context.c',
  'runtime/memory.c',
  'runtime/options.c',
  'runtime/queue.c',
  'runtime/trace.c',
  'runtime/transfer.c',
)

private_include = include_directories('.')
library_deps = [cuda_headers, dependency('libcjson'), dependency('libxxhash'), dependency('threads'),
                cc.find_library('dl', required: false), cc.find_library('m')]

# The driver calls back into the library when a graph dies, so it must outlive a dlclose.
libjitprim = shared_library('jitprim', sources, version: meson.project_version(), soversion: '0',
                            include_directories: [public_include, private_include],
                            dependencies: library_deps, gnu_symbol_visibility: 'hidden',
                            link_args: '-Wl,-z,nodelete', install: true)
