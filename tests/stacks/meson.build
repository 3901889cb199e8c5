executable(
  'callers',
  'callers.c',
  link_with: sim_driver,
  link_args: '-Wl,--build-id',
  dependencies: nvidia_dep,
)
if host_machine.cpu_family() == 'x86_64'
  foreach name, flags : {'framed': ['-DKEEPS_FRAME_POINTER'], 'frameless': []}
    shared_module(
      name,
      'plugin.c',
      c_args: flags,
      link_args: '-Wl,--build-id=none',
      override_options: 'b_sanitize=none',
    )
  endforeach
endif
shared_module('foreign-python', 'foreign_python.c', override_options: 'b_sanitize=none')
shared_module('cue', 'cue.c', link_with: sim_driver, dependencies: base_dep)
executable('cost', 'cost.c', link_with: sim_driver, dependencies: nvidia_dep)
shared_module(
  'cost',
  'cost.c',
  link_with: sim_driver,
  dependencies: nvidia_dep,
)
shared_library('cudart-sim', 'cudart.c', link_with: sim_driver, dependencies: nvidia_dep)
