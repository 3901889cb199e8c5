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
