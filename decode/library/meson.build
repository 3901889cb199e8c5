link_args = ['-Wl,--exclude-libs,ALL,--gc-sections']
if portable
  # Where the bundled libdw is. In a wheel, we are in lib/python3.x/site-packages/gtdecode.
  link_args += '-Wl,-rpath,$ORIGIN' / (get_option('wheel') ? '../../../gtrace' : 'gtrace')
endif

libgtdecode = shared_library(
  'gtdecode',
  files(
    'arena.c',
    'arrow.c',
    'batch.c',
    'cells.c',
    'gtdecode.c',
    'job.c',
  'join.c',
    'query.c',
    'stream.c',
    'tables.c',
    'unended.c',
  ),
  dependencies: decode_dep,
  link_args: link_args,
  gnu_symbol_visibility: 'hidden',
  version: '0.1.0',
  install: true,
)
libgtdecode_dep = declare_dependency(link_with: libgtdecode, include_directories: '.')

executable('example', 'example.c', dependencies: libgtdecode_dep)

install_headers('gtdecode.h', 'gtdecode_arrow.h')
import('pkgconfig').generate(
  name: 'gtdecode',
  description: 'Reads gtrace GPU traces',
  libraries: ['-L${libdir}', '-lgtdecode'],
)
