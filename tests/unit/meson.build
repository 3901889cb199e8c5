foreach name : ['codec', 'pointers', 'text']
  test(
    name,
    executable(
      'test-' + name,
      'test_@0@.c'.format(name),
      dependencies: [cmocka_dep, writer_dep, libgtdecode_dep],
    ),
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
    protocol: 'tap',
    suite: 'unit',
    timeout: 600,
  )
endforeach
