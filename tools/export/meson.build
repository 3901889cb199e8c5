gtrace_sources += files('destination.c', 'export.c')
gtrace_deps += export_dep
