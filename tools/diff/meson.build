gtrace_sources += files('baseline.c', 'diff.c')
