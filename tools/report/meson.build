gtrace_sources += files(
  'compatible.c',
  'grid.c',
  'job_files.c',
  'listings.c',
  'process_reports.c',
  'progress.c',
  'report.c',
  'sum_reports.c',
  'summary.c',
  'table.c',
)
gtrace_deps += analysis_dep
