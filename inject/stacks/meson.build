source_files += files('fork_gate.c', 'libunwind.c', 'modules.c', 'records.c')
