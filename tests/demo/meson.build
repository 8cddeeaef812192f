test('demo', python, args: [files('test_demo.py'), '-v'], depends: text_stats, suite: 'demo',
     env: {'TEXT_STATS': text_stats.full_path()}, timeout: 600)
# It checks its own result against a serial version.
test('own_kernel', own_kernel, suite: 'demo',
     env: {'JITPRIM_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}, timeout: 600)
test('word_frequencies', python, args: [files('test_word_frequencies.py'), '-v'],
     depends: word_frequencies, suite: 'demo', timeout: 600,
     env: {'WORD_FREQUENCIES': word_frequencies.full_path(),
           'JITPRIM_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'})
test('discounted_returns', discounted_returns, suite: 'demo',
     env: {'JITPRIM_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}, timeout: 600)
test('top_cities', python, args: [files('test_top_cities.py'), '-v'], depends: top_cities,
     suite: 'demo', timeout: 600,
     env: {'TOP_CITIES': top_cities.full_path(),
           'JITPRIM_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'})
