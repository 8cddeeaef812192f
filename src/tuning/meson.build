tuning_tables = custom_target(
  'tuning_tables', output: 'tables.c',
  command: [python, embed_files, 'jpi_tuning_tables', '@OUTPUT@', '@INPUT@'],
  input: files(
    'little_shared.txt',
    'sm_90.txt',
  ))
