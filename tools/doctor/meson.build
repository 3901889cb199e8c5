gtrace_sources += files('doctor.c', 'findings.c', 'probes.c')
gtrace_deps += inject_core_dep
