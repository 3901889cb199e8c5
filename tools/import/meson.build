gtrace_sources += files('import.c')
