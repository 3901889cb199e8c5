# AMD GPUs. The stand-in rocprofiler-sdk is in ../sim.
shared_module('kfd', 'kfd.c', dependencies: base_dep, override_options: 'b_sanitize=none')
shared_module('other-tool', 'other_tool.c', override_options: 'b_sanitize=none')
executable('hip-program', 'hip_program.c', dependencies: [base_dep, dl_dep])
