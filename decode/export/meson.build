export_deps = [ranks_dep, profile_dep, sqlite_dep, zlib_dep]
export_lib = static_library(
  'gtexport',
  files(
    '../library/cells.c',
    '../library/tables.c',
    'choice.c',
    'chrome.c',
    'courier.c',
    'database.c',
    'feed.c',
    'folded.c',
    'look.c',
    'perfetto.c',
    'pprof.c',
    'profile.c',
    'spans.c',
    'sqlite.c',
    'survey.c',
    'timeline.c',
    'tracks.c',
    'views.c',
  ),
  dependencies: export_deps,
  gnu_symbol_visibility: 'hidden',
)
export_dep = declare_dependency(link_with: export_lib, dependencies: export_deps)
