kernel_files = files(
  'arch/base.cuh',
  'arch/cuda.cuh',
)
