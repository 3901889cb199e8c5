gtrace_deps += inject_core_dep
gtrace_sources += files('child.c', 'injection.c', 'record.c', 'remote.c', 'repeat.c', 'start.c', 'stop.c')
