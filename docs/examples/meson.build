text_stats = executable('text_stats', 'text_stats.c', dependencies: jitprim_dep)
