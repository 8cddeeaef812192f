describe_structs = files('../../tools/describe_structs.py')
schemas = custom_target(
  'schemas', output: 'schemas.c', depfile: 'schemas.d',
  command: [python, describe_structs, '@OUTPUT@', '@DEPFILE@',
            files('../../include/jitprim/jitprim.h'), cc.cmd_array()])
