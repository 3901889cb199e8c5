# Part of the core library, as every printer shows stacks. libdw is loaded at run time.
stack_sources = files(
  'binary.c',
  'debug_info.c',
  'embedded.c',
  'embedder.c',
  'extents.c',
  'frames.c',
  'libdw.c',
  'search.c',
  'symbols.c',
)
stack_deps = [dl_dep, dependency('libdw', version: '>=0.176').partial_dependency(compile_args: true)]
