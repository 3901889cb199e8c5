executable(
  'awkward',
  files('cuda.c', 'hip.c', 'job.c', 'main.c', 'sources.c', 'warp.c'),
  link_with: [sim_records, sim_driver, sim_rocm],
  dependencies: [format_dep, nvidia_dep, nvtx_dep, sqlite_dep],
  export_dynamic: true,
)
