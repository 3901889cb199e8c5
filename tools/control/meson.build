gtrace_sources += [settings_source, control_sources]
gtrace_sources += files('child.c', 'injection.c', 'record.c', 'remote.c', 'repeat.c', 'start.c', 'stop.c')
