# Python cannot load a sanitized library.
if has_python and get_option('b_sanitize') == 'none'
  python_env = environment({'JITPRIM_CACHE_DIR': fs.parent(meson.current_build_dir()) / 'kernel-cache'})
  python_env.set('JITPRIM_CXXFLAGS', '-Og')
  python_env.prepend('PYTHONPATH', python_path)
  test('python', find_program('run'), args: ['-q', '-rfEs', meson.current_source_dir()],
       env: python_env, depends: python_library, suite: 'python', timeout: 900, priority: 2)
elif get_option('b_sanitize') == 'none'
  test('python', find_program('sh'), suite: 'python',
       args: ['-c', 'echo "These tests need Python.h."; exit 77'])
endif
