# The test links the stand-in, so the library finds it already loaded under the driver's name. It has
# a folder to itself, where no other program's search path leads.
mock_driver = shared_library('cuda', 'libcuda.c', soversion: '1', c_args: '-Wno-unused-parameter',
                             include_directories: library_includes,
                             dependencies: cuda_headers)
test('embedding_bookkeeping',
     executable('test_embedding_bookkeeping', 'bookkeeping.c', link_with: mock_driver,
                c_args: '-Wno-unused-parameter',
                dependencies: [jitprim_internals, test_support, cuda_headers]),
     env: test_env, suite: 'embedding', timeout: 600)
test('embedding_shipped',
     executable('test_embedding_shipped', 'shipped.c', link_with: mock_driver, dependencies: harness),
     depends: jitprim_command, env: test_env, suite: 'embedding', timeout: 600)
