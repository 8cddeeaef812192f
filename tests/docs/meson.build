if has_python and get_option('b_sanitize') == 'none'
  test('docs', python, args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
                              files('test_samples.py'), '-o', 'pythonpath=' + python_path],
       env: {'PYTHONPATH': meson.project_source_root() / '.deps/python', 'TOOLKIT': cuda_root,
             'JITPRIM_CACHE_DIR': fs.parent(meson.current_build_dir()) / 'kernel-cache',
             'LIBRARY': libjitprim.full_path()},
       depends: [libjitprim, python_library], suite: 'docs', timeout: 600)
endif
