libgtdecode = shared_library(
  'gtdecode',
  'gtdecode.c',
  dependencies: decode_dep,
  link_args: '-Wl,--exclude-libs,ALL,--gc-sections',
  gnu_symbol_visibility: 'hidden',
  version: '0.1.0',
  install: true,
)
libgtdecode_dep = declare_dependency(link_with: libgtdecode, include_directories: '.')

install_headers('gtdecode.h')
import('pkgconfig').generate(
  name: 'gtdecode',
  description: 'Reads gtrace GPU traces',
  libraries: ['-L${libdir}', '-lgtdecode'],
)
