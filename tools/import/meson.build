import_deps = [
  cli_dep,
  writer_dep,
  dependency('sqlite3', version: '>=3.31'),
  dependency('zlib'),
  dependency('liblzma'),
]
import_sources = files(
  'bundle.c',
  'collection.c',
  'input.c',
  'json.c',
  'kineto.c',
  'lookup.c',
  'nsys.c',
  'nsys_tables.c',
  'output.c',
  'owners.c',
  'records.c',
  'rocprof.c',
  'scratch.c',
  'sorter.c',
  'source.c',
)
import_lib = static_library('gtimport', import_sources, dependencies: import_deps)
import_dep = declare_dependency(link_with: import_lib, dependencies: import_deps)

gtrace_sources += files('import.c')
gtrace_deps += import_dep
