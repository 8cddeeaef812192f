# A sanitized library cannot be linked as a user would link it.
if get_option('b_sanitize') == 'none'
  test('install', python, args: [files('test_install.py'), '-v'], depends: libjitprim,
       suite: 'install', timeout: 600,
       env: {'BUILD_DIR': meson.project_build_root(), 'PREFIX': get_option('prefix'),
             'LIBDIR': get_option('libdir'), 'NVCC': cuda_root / 'bin/nvcc'})

  if has_python
    shipping = environment({'JITPRIM': jitprim_command.full_path(), 'SHIP_CACHE': ship_cache.full_path(),
                            'WORD_FREQUENCIES': word_frequencies.full_path()})
    shipping.prepend('PYTHONPATH', python_path, meson.project_source_root() / '.deps/python')
    test('shipping', python, args: ['-B', files('test_shipping.py'), '-v'], env: shipping,
         depends: [jitprim_command, ship_cache, word_frequencies, python_library], suite: 'install',
         timeout: 900)
  endif

  from_source = environment({'TOOLKIT': cuda_root})
  from_source.prepend('PYTHONPATH', meson.project_source_root() / '.deps/python')
  from_source.prepend('PATH', meson.project_source_root() / '.deps/python/bin')
  test('from_source', python, args: ['-B', files('test_from_source.py'), '-v'], env: from_source,
       suite: 'compile', timeout: 600, priority: 2)
endif
