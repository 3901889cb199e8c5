subdir('stacks')

decode_lib = static_library(
  'gtdecode-core',
  stack_sources,
  files(
    'census.c',
    'chain.c',
    'clocks.c',
    'filter.c',
    'folder.c',
    'follower.c',
    'intake.c',
    'names.c',
    'open_ranges.c',
    'parallel.c',
    'pipeline.c',
    'print/csv.c',
    'print/jsonl.c',
    'print/line.c',
    'print/outlet.c',
    'print/print.c',
    'print/text.c',
    'print/unended.c',
    'print/value.c',
    'reader.c',
    'scanner.c',
    'set.c',
    'trace.c',
  ),
  dependencies: [format_dep, iberty_dep, stack_deps],
  gnu_symbol_visibility: 'hidden',
)
# The commands link this statically, so that a copied binary runs anywhere.
decode_dep = declare_dependency(link_with: decode_lib, dependencies: [format_dep, iberty_dep, dl_dep])

subdir('analysis')
subdir('ranks')
subdir('profile')
subdir('export')
subdir('library')
