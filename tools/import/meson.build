import_deps = [cli_dep, writer_dep, sqlite_dep, zlib_dep, lzma_dep]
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

if get_option('tests')
  import_tests = meson.project_source_root() / 'tests/import'
  executable(
    'training-trace',
    meson.project_source_root() / 'tests/bench/training_stacks.c',
    meson.project_source_root() / 'tests/bench/training_trace.c',
    dependencies: [import_dep, meson.get_compiler('c').find_library('m')],
  )
  sorter_deps = [import_dep, dependency('cmocka', required: false, disabler: true)]
  test(
    'sorter',
    executable('test-sorter', import_tests / 'test_sorter.c', dependencies: sorter_deps),
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
    protocol: 'tap',
    suite: 'unit',
    timeout: 600,
  )
endif
