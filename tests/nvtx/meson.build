# NVIDIA's NVTX headers come with the nvidia-nvtx wheel.
nvtx_include = run_command(
  python,
  '-c',
  'import sysconfig; print(sysconfig.get_path("purelib"), end="/nvidia/cu13/include")',
  check: true,
).stdout()
if not fs.is_dir(nvtx_include / 'nvtx3')
  warning('No NVTX headers, so no NVTX programs: run tools/setup --tests, then reconfigure')
  subdir_done()
endif
nvtx_dep = declare_dependency(
  compile_args: ['-isystem', nvtx_include],
  dependencies: [base_dep, dl_dep],
)

executable('annotate', 'annotate.c', 'check_abi.c', dependencies: nvtx_dep)
executable('pairs', 'pairs.c', dependencies: nvtx_dep)
executable('host', 'host.c', link_with: sim_driver, dependencies: [nvtx_dep, nvidia_dep])
executable('steps', 'steps.c', link_with: sim_driver, dependencies: [nvtx_dep, nvidia_dep])
