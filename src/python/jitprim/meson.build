# The extension holds the whole library. Like that, it must outlive a dlclose.
exports = meson.current_source_dir() / '../extension/exports.map'
python_library += shared_module('_core', extension_sources, layouts, command_sources,
                                name_prefix: '', name_suffix: 'abi3.so',
                                objects: libjitprim.extract_all_objects(recursive: true),
                                include_directories: [library_includes, command_include,
                                                      '../extension'],
                                dependencies: [library_deps, python_headers.as_system()],
                                gnu_symbol_visibility: 'hidden', link_depends: exports,
                                link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + exports],
                                install: is_for_pip, install_dir: package_dir,
                                install_tag: 'python-runtime')

if is_for_pip
  install_subdir(meson.current_source_dir(), install_dir: package_dir, strip_directory: true,
                 exclude_files: 'meson.build', install_tag: 'python-runtime')
else
  # The package is whole in the build folder too, so that it can be used and tested from there.
  python_library += custom_target('package', output: 'copied', depfile: 'copied.d',
                                  input: '../copy_package.py', build_by_default: true,
                                  command: [python, '@INPUT@', meson.current_source_dir(),
                                            '@OUTPUT@', '@DEPFILE@'])
endif
