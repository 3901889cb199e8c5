gtrace_sources += files('report.c')
