gtrace_sources += files('doctor.c')
