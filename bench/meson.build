# Each family is cases/NAME.c, our side, and cases/NAME.cu, the peer's, if it has one.
families = [
  'axes',
  'block',
  'copy',
  'group',
  'histogram',
  'merge',
  'nth',
  'radix_sort',
  'real_keys',
  'reduce',
  'runs',
  'scan',
  'search',
  'segmented',
  'segmented_sort',
  'select',
  'spmv',
  'top_k',
  'transform',
]
if get_option('bench_families').length() > 0
  families = get_option('bench_families')
endif

nvcc = find_program(cuda_root / 'bin/nvcc', required: get_option('bench'))
if not nvcc.found()
  subdir_done()
endif

nvcc_command = [nvcc, '-arch=' + get_option('bench_arch'), '-Xcompiler=-fPIC,-fvisibility=hidden']
nvcc_compile = nvcc_command + ['-std=c++17', '-O3', '-DNDEBUG', '-DNVTX_DISABLE',
                               '-I' + meson.current_source_dir(), '-MD', '-MF', '@DEPFILE@',
                               '-c', '@INPUT@', '-o', '@OUTPUT@']

# Each CUB gets a library of its own, with hidden symbols, so that their templates cannot mix.
cubs = {'toolkit': []}
if get_option('bench_cccl') != ''
  cubs += {'newest': ['-I' + get_option('bench_cccl')]}
endif

case_sources = []
peer_sources = {'version': 'peer.cu'}
foreach family : families
  case_sources += 'cases' / family + '.c'
  if fs.is_file('cases' / family + '.cu')
    peer_sources += {family: 'cases' / family + '.cu'}
  endif
endforeach

peer_paths = []
foreach cub, include_flags : cubs
  objects = []
  foreach name, source : peer_sources
    object = '@0@_@1@.o'.format(cub, name)
    objects += custom_target(object, input: source, output: object, depfile: object + '.d',
                             command: nvcc_compile + include_flags)
  endforeach
  peer = custom_target('peer_' + cub, input: objects, output: 'peer_@0@.so'.format(cub),
                       command: nvcc_command + ['-shared', '@INPUT@', '-o', '@OUTPUT@'],
                       build_by_default: true)
  peer_paths += '"peer_@0@.so"'.format(cub)
endforeach

device_object = custom_target('device.o', input: 'device.cu', output: 'device.o',
                              depfile: 'device.o.d', command: nvcc_compile)

executable('jitprim-bench', 'main.c', 'measure.c', 'options.c', 'plan.c', 'problem.c', 'report.c',
           'results.c', 'worker.c', case_sources, device_object,
           c_args: ['-DBENCH_PEER_LIBRARIES=' + ','.join(peer_paths),
                    '-DBENCH_RESULTS_DIR="@0@"'.format(meson.current_source_dir() / 'results')],
           dependencies: [jitprim_dep, dependency('threads'), cc.find_library('m'),
                          cc.find_library('cudart_static', dirs: cuda_root / 'lib64')],
           link_args: ['-ldl', '-lrt', '-lstdc++'], build_rpath: '$ORIGIN')
