cli_lib = static_library('gtcli', 'cli.c', 'filter_options.c', dependencies: decode_dep)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: decode_dep)

gtdecode = executable('gtdecode', 'gtdecode.c', dependencies: cli_dep, install: true)

# Relative, so that an installation can be moved.
bin_to_lib = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()

gtrace = executable(
  'gtrace',
  settings_source,
  files(
    'child.c',
    'gtrace.c',
    'info.c',
    'injection.c',
    'record.c',
  ),
  c_args: '-DGT_BIN_TO_LIB="@0@"'.format(bin_to_lib),
  dependencies: cli_dep,
  install: true,
)
