source_files += files(
  'collector.c',
  'event.c',
  'records.c',
  'remote.c',
  'rings.c',
  'sample.c',
  'sampler.c',
  'trampolines.c',
  'unwind_rule.c',
  'unwinder.c',
)
