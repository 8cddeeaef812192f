kernel_files = files(
  'arch/base.cuh',
  'arch/cuda.cuh',
  'arch/host.cuh',
  'arch/host_integer.cuh',
  'arch/host_language.cuh',
  'arch/host_link.cuh',
  'arch/host_math.cuh',
  'arch/host_threads.cuh',
)
