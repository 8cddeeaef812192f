test('demo', python, args: [files('test_demo.py'), '-v'], depends: text_stats, suite: 'demo',
     env: {'TEXT_STATS': text_stats.full_path()}, timeout: 600)
