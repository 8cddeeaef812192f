project('jitprim', 'c', version: '0.2.0', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

fs = import('fs')
cc = meson.get_compiler('c')
python = find_program('python3')
embed_files = files('tools/embed_files.py')

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wvla', language: 'c')
# Zero is the default of every field, so initialisers name only a few.
add_project_arguments('-Wno-missing-field-initializers', language: 'c')

# Only the CUDA headers are needed to build. The driver and NVRTC are loaded at run time.
cuda_root = get_option('toolkit')
if cuda_root == ''
  cuda_root = '/usr'
  nvcc_on_path = find_program('nvcc', required: false)
  if nvcc_on_path.found()
    cuda_root = fs.parent(fs.parent(nvcc_on_path.full_path()))
  elif fs.is_dir('/usr/local/cuda')
    cuda_root = '/usr/local/cuda'
  endif
endif
# The library looks there for NVRTC too, but not in the packages that pip fetches for one build.
nvrtc_root = cuda_root
if get_option('python') and not fs.is_file(cuda_root / 'include/nvrtc.h')
  cuda_root = run_command(import('python').find_installation(), '-c',
                          'import nvidia.cu13; print(next(iter(nvidia.cu13.__path__)))',
                          check: true).stdout().strip()
  nvrtc_root = ''
endif
foreach header : ['cuda.h', 'nvrtc.h']
  if not fs.is_file(cuda_root / 'include' / header)
    error('no @0@ in @1@/include: set -Dtoolkit, or run tools/setup'.format(header, cuda_root))
  endif
endforeach
cuda_headers = declare_dependency(
  compile_args: cuda_root == '/usr' ? [] : ['-isystem', cuda_root / 'include'])

public_include = include_directories('include')
install_subdir('include/jitprim', install_dir: get_option('includedir'))

# The Python package holds these too, and offers the command as a script.
command_sources = files('tools/cli/build.c', 'tools/cli/cache.c', 'tools/cli/command.c',
                        'tools/cli/cubin.c', 'tools/cli/info.c', 'tools/cli/progress.c')
command_include = include_directories('tools/cli')

subdir('kernels_src')
subdir('src')

import('pkgconfig').generate(libjitprim, name: 'jitprim',
                             libraries_private: has_archive ? linked_deps : [],
                             description: 'GPU parallel primitives from operator strings')
jitprim_dep = declare_dependency(link_with: libjitprim, include_directories: public_include)
if get_option('default_library') == 'static'
  meson.override_dependency('jitprim', declare_dependency(link_with: libjitprim_a,
                                                          include_directories: public_include))
else
  meson.override_dependency('jitprim', jitprim_dep)
endif

if not meson.is_subproject() and not get_option('python')
  subdir('tools/cli')
  subdir('docs/examples')
  subdir('tests')
  subdir('bench')
endif
