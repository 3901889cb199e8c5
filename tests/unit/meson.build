foreach name : ['codec', 'damage', 'large_file', 'pointers', 'text']
  test(
    name,
    executable(
      'test-' + name,
      'test_@0@.c'.format(name),
      dependencies: [cmocka_dep, writer_dep, decode_dep, libgtdecode_dep],
    ),
    env: {
      'CMOCKA_MESSAGE_OUTPUT': 'TAP',
      'GOLDEN_TRACE': meson.project_source_root() / 'tests/golden/training.gtrace',
    },
    protocol: 'tap',
    suite: 'unit',
    timeout: 600,
  )
endforeach
