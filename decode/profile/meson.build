profile_lib = static_library(
  'gtprofile',
  files('gap_samples.c', 'hotspots.c', 'stack_index.c', 'standing.c', 'tree.c', 'weights.c'),
  dependencies: analysis_dep,
  gnu_symbol_visibility: 'hidden',
)
profile_dep = declare_dependency(link_with: profile_lib, dependencies: analysis_dep)
