gtrace_sources += [settings_source, files('child.c', 'injection.c', 'record.c', 'start.c', 'stop.c')]
