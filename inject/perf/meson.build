source_files += files(
  'collector.c',
  'event.c',
  'records.c',
  'rings.c',
  'sample.c',
  'sampler.c',
  'unwinder.c',
)
