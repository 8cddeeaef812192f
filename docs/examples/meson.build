text_stats = executable('text_stats', 'text_stats.c', dependencies: jitprim_dep)
ship_cache = executable('ship_cache', 'ship_cache.c', dependencies: jitprim_dep)
own_kernel = executable('own_kernel', 'own_kernel.c',
                        dependencies: [jitprim_dep, cc.find_library('m')])

mpi = dependency('mpi', language: 'c', required: false, include_type: 'system')
if mpi.found()
  mpi_sort = executable('mpi_sort', 'mpi_sort.c', dependencies: [jitprim_dep, mpi])
endif
word_frequencies = executable('word_frequencies', 'word_frequencies.c', dependencies: jitprim_dep)
discounted_returns = executable('discounted_returns', 'discounted_returns.c',
                                dependencies: [jitprim_dep, cc.find_library('m')])
top_cities = executable('top_cities', 'top_cities.c', dependencies: jitprim_dep)
