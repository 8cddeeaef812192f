# Any Python's headers will do, as the extension keeps to the stable ABI. Without them there is no
# package, unless pip is asking for it.
is_for_pip = get_option('python')
target_python = import('python').find_installation(is_for_pip ? '' : 'python3', required: is_for_pip)
has_python = target_python.found() and not meson.is_subproject()
if has_python
  python_headers = target_python.dependency(required: false)
  has_python = python_headers.found() and cc.has_header('Python.h', dependencies: python_headers)
endif
if is_for_pip and not has_python
  error('Python.h is missing. Install the headers of this Python: apt-get install python3-dev')
endif

python_path = meson.current_build_dir()
python_library = []
if has_python
  package_dir = target_python.get_install_dir(pure: false, subdir: 'jitprim')
  extension_sources = files(
    'extension/command.c',
    'extension/context.c',
    'extension/dlpack.c',
    'extension/driver.c',
    'extension/module.c',
    'extension/pack.c',
    'extension/queue.c',
    'extension/replay.c',
    'extension/signature.c',
    'extension/xla.c',
  )
  layouts = custom_target('layouts', output: 'layouts.c', depfile: 'layouts.d',
                          input: ['extension/describe_headers.py', '../../include/jitprim/jitprim.h'],
                          depend_files: describe_structs,
                          env: {'PYTHONPATH': meson.project_source_root() / 'tools',
                                'PYTHONDONTWRITEBYTECODE': '1'},
                          command: [python, '@INPUT0@', '@OUTPUT@', '@DEPFILE@', '@INPUT1@',
                                    cc.cmd_array()])
  subdir('jitprim')
endif
