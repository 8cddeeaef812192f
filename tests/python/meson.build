# Python cannot load a sanitized library.
if get_option('b_sanitize') == 'none'
  python_env = environment({'JITPRIM_CACHE_DIR': fs.parent(meson.current_build_dir()) / 'kernel-cache'})
  python_env.prepend('PYTHONPATH', python_path, meson.project_source_root() / '.deps/python')
  test('python', python, args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
                                meson.current_source_dir()],
       env: python_env, depends: python_library, suite: 'python', timeout: 900)
endif
