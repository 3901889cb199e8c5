ranks_lib = static_library(
  'gtranks',
  files('align.c', 'fit.c', 'ranks.c', 'stragglers.c'),
  dependencies: analysis_dep,
  gnu_symbol_visibility: 'hidden',
)
ranks_dep = declare_dependency(link_with: ranks_lib, dependencies: analysis_dep)
