source_files += files(
  'collector.c',
  'fork_gate.c',
  'launches.c',
  'libunwind.c',
  'modules.c',
  'records.c',
  'stack_cache.c',
  'unwinder.c',
)
