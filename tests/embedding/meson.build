old_nvrtc = shared_module('old_nvrtc', 'old_nvrtc.c', c_args: '-Wno-missing-prototypes')
embedding_programs = [client, old_nvrtc]
embedding_args = ['-DNVRTC_12_PATH="@0@"'.format(
  meson.project_source_root() / '.deps/nvrtc12/nvidia/cuda_nvrtc/lib/libnvrtc.so.12')]
embedding_args += '-DOLD_NVRTC_PATH="@0@"'.format(old_nvrtc.full_path())
if cc.has_header('nvtx3/nvToolsExt.h', dependencies: cuda_headers)
  profiler = shared_module('profiler', 'profiler.c', dependencies: cuda_headers)
  embedding_programs += profiler
  embedding_args += '-DPROFILER_PATH="@0@"'.format(profiler.full_path())
endif

foreach name : ['machine_code', 'nvrtc', 'nvrtc_12', 'process']
  test('embedding_' + name,
       executable('test_embedding_' + name, name + '.c', c_args: embedding_args,
                  dependencies: harness),
       depends: embedding_programs, env: test_env, suite: 'embedding', timeout: 600)
endforeach

subdir('mock')

mpirun = find_program('mpirun.openmpi', 'mpirun', required: false)
if mpi.found() and mpirun.found()
  mpi_ranks = executable('mpi_ranks', 'mpi_ranks.c', dependencies: [test_support, mpi])
  mpi_args = ['-DMPIRUN_PATH="@0@"'.format(mpirun.full_path()),
              '-DMPI_RANKS_PATH="@0@"'.format(mpi_ranks.full_path()),
              '-DMPI_SORT_PATH="@0@"'.format(mpi_sort.full_path())]
  mpi_jobs = executable('test_embedding_mpi', 'mpi.c', c_args: mpi_args, dependencies: harness)
  test('embedding_mpi', mpi_jobs, depends: [mpi_ranks, mpi_sort, jitprim_command], env: test_env,
       suite: 'embedding', timeout: 600)
  test('embedding_mpi_huge', mpi_jobs, args: '--huge', depends: mpi_ranks, suite: 'huge',
       timeout: 600, is_parallel: false, priority: -1)
else
  test('embedding_mpi', find_program('sh'), suite: 'embedding',
       args: ['-c', 'echo "These tests need Open MPI."; exit 77'])
endif

# NVIDIA's wheels have only the versioned file, which find_library does not look for.
cudart = cc.find_library('cudart', dirs: [cuda_root / 'lib64', cuda_root / 'lib'], required: false)
foreach major : ['13', '12']
  file = cuda_root / 'lib' / 'libcudart.so.' + major
  if not cudart.found() and fs.is_file(file)
    cudart = declare_dependency(link_args: [file, '-Wl,-rpath,' + fs.parent(file)])
  endif
endforeach

if cudart.found() and cc.check_header('cuda_runtime_api.h', dependencies: cuda_headers)
  application = executable('test_embedding_application', 'streams.c', 'graphs.c', 'contexts.c',
                           dependencies: [test_support, cuda_headers, cudart])
  test('embedding_application', application, env: test_env, suite: 'embedding', timeout: 600)
  test('embedding_application_alone', application, args: '--alone', env: test_env,
       suite: ['embedding', 'alone'], timeout: 600, is_parallel: false, priority: -1)
else
  test('embedding_application', find_program('sh'), suite: 'embedding',
       args: ['-c', 'echo "These tests need the CUDA runtime library and its headers."; exit 77'])
endif
