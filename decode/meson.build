decode_lib = static_library(
  'gtdecode-core',
  files(
    'census.c',
    'filter.c',
    'names.c',
    'print/csv.c',
    'print/jsonl.c',
    'print/line.c',
    'print/print.c',
    'print/text.c',
    'print/value.c',
    'reader.c',
    'scanner.c',
    'trace.c',
  ),
  dependencies: [format_dep, iberty_dep],
  gnu_symbol_visibility: 'hidden',
)
# The commands link this statically, so that a copied binary runs anywhere.
decode_dep = declare_dependency(link_with: decode_lib, dependencies: [format_dep, iberty_dep])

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
