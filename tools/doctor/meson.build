gtrace_sources += files('doctor.c', 'findings.c', 'probes.c', 'rocm.c')
gtrace_deps += inject_core_dep
