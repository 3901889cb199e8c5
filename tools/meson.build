cli_lib = static_library(
  'gtcli',
  files('cli.c', 'filter_options.c', 'progress.c', 'symbol_options.c'),
  dependencies: decode_dep,
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: decode_dep)

# Relative, so that an installation can be moved.
bin_to_lib = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()
if get_option('wheel')
  bin_to_lib = '../lib' # see decode/python/meson.build
endif

command_tag = get_option('wheel') ? 'wheel' : 'runtime'
command_rpath = portable ? '$ORIGIN' / bin_to_lib / 'gtrace' : ''
gtdecode = executable(
  'gtdecode',
  'gtdecode.c',
  dependencies: cli_dep,
  install: true,
  install_rpath: command_rpath,
  install_tag: command_tag,
)

# Each folder adds its subcommands to these.
gtrace_sources = files('gtrace.c', 'info.c', 'inject_library.c', 'saving.c', 'symbolize.c')
gtrace_deps = [cli_dep, ranks_dep]
subdir('control')
subdir('import')
subdir('page')
subdir('report')
subdir('diff')
subdir('export')
subdir('doctor')

gtrace = executable(
  'gtrace',
  gtrace_sources,
  c_args: '-DGT_BIN_TO_LIB="@0@"'.format(bin_to_lib),
  dependencies: gtrace_deps,
  install: true,
  install_rpath: command_rpath,
  install_tag: command_tag,
)
