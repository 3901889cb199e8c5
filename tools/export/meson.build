export_deps = [ranks_dep, sqlite_dep]
export_lib = static_library(
  'gtexport',
  files(
    '../../decode/library/cells.c',
    '../../decode/library/tables.c',
    '../../decode/export/choice.c',
    '../../decode/export/chrome.c',
    '../../decode/export/courier.c',
    '../../decode/export/database.c',
    '../../decode/export/feed.c',
    '../../decode/export/look.c',
    '../../decode/export/perfetto.c',
    '../../decode/export/spans.c',
    '../../decode/export/sqlite.c',
    '../../decode/export/survey.c',
    '../../decode/export/timeline.c',
    '../../decode/export/tracks.c',
    '../../decode/export/views.c',
  ),
  dependencies: export_deps,
  gnu_symbol_visibility: 'hidden',
)
gtrace_sources += files('destination.c', 'export.c')
gtrace_deps += declare_dependency(link_with: export_lib, dependencies: export_deps)
