if has_python and get_option('b_sanitize') == 'none'
  test('docs', python, args: ['-B', '-m', 'pytest', '-q', '-rfEs', '-p', 'no:cacheprovider',
                              meson.current_source_dir(), '-o', 'pythonpath=' + python_path],
       env: {'PYTHONPATH': meson.project_source_root() / '.deps/python', 'TOOLKIT': cuda_root,
             'JITPRIM_CACHE_DIR': fs.parent(meson.current_build_dir()) / 'kernel-cache',
             'LIBRARY': libjitprim.full_path(), 'JITPRIM': jitprim_command.full_path()},
       depends: [libjitprim, jitprim_command, python_library], suite: 'docs', timeout: 600, priority: 1)
elif get_option('b_sanitize') == 'none'
  test('docs', find_program('sh'), suite: 'docs',
       args: ['-c', 'echo "These tests need Python.h."; exit 77'])
endif
