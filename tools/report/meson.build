gtrace_sources += files(
  'compatible.c',
  'grid.c',
  'html.c',
  'job_files.c',
  'job_options.c',
  'lanes.c',
  'listings.c',
  'page_tables.c',
  'process_reports.c',
  'ranks.c',
  'report.c',
  'sum_reports.c',
  'summary.c',
  'table.c',
)
gtrace_deps += analysis_dep
