subdir('gtdecode')

# A wheel's own library folder is out of the commands' reach, so this goes to the environment's.
if get_option('wheel')
  custom_target(
    input: gtinject,
    output: 'libgtinject.so',
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('datadir') / 'lib',
    install_tag: 'wheel',
  )
endif
