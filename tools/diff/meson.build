# The part that decides, which the study links too.
compare_deps = [cli_dep, analysis_dep, import_dep]
compare_lib = static_library(
  'gtcompare',
  files(
    'baseline_read.c',
    'budget.c',
    'comparison.c',
    'explain.c',
    'heap.c',
    'line_up.c',
    'side.c',
    'statistics.c',
    'weigh.c',
    'wording.c',
  ),
  dependencies: compare_deps,
)
compare_dep = declare_dependency(link_with: compare_lib, dependencies: compare_deps)

gtrace_deps += compare_dep
gtrace_sources += files(
  'baseline.c',
  'baseline_write.c',
  'callers.c',
  'diff.c',
  'digest.c',
  'fitness.c',
  'format_html.c',
  'format_json.c',
  'format_junit.c',
  'format_tables.c',
  'measure.c',
  'outline.c',
  'runs.c',
)

if get_option('tests')
  executable('diff-study', meson.project_source_root() / 'tests/diff/study.c', dependencies: compare_dep)
endif
