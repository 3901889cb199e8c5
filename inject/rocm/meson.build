# AMD GPUs, through rocprofiler-sdk.
source_files += files(
  'agents.c',
  'calls.c',
  'capture.c',
  'delivery.c',
  'finder.c',
  'library.c',
  'markers.c',
  'records.c',
  'symbols.c',
  'tool_list.c',
)
