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

# Each folder adds its subcommands to these.
gtrace_sources = files('gtrace.c', 'info.c')
gtrace_deps = [cli_dep]
subdir('control')
subdir('import')
subdir('report')

gtrace = executable(
  'gtrace',
  gtrace_sources,
  c_args: '-DGT_BIN_TO_LIB="@0@"'.format(bin_to_lib),
  dependencies: gtrace_deps,
  install: true,
)
