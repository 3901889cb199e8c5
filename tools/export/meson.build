gtrace_sources += files('export.c')
