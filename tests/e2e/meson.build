executable(
  'compare-buffers',
  'compare_buffers.c',
  link_with: sim_records,
  dependencies: [nvidia_dep, libgtdecode_dep],
)
executable('check-tables', 'check_tables.c', 'check_api.c', dependencies: [nvidia_dep, inject_core_dep])
executable(
  'probe-request',
  'probe_request.c',
  link_with: [sim_cupti, sim_driver],
  dependencies: nvidia_dep,
  export_dynamic: true,
)
shared_module('faults', 'faults.c', dependencies: [base_dep, dl_dep], override_options: 'b_sanitize=none')
shared_module(
  'stepped-clock',
  'stepped_clock.c',
  dependencies: [base_dep, dl_dep],
  override_options: 'b_sanitize=none',
)

python_env = {
  'GTRACE_BUILD': meson.project_build_root(),
  'GTRACE_SANITIZER': get_option('b_sanitize'),
  'PYTHONPATH': meson.project_source_root() / 'tests',
  'PYTHONDONTWRITEBYTECODE': '1',
}
test(
  'e2e',
  python,
  args: [
    '-m', 'pytest', '--quiet', '--numprocesses=auto', '--maxprocesses=8',
    '--junitxml=' + meson.project_build_root() / 'e2e.xml',
  ],
  workdir: meson.project_source_root(),
  env: python_env,
  is_parallel: false,
  timeout: 3600,
)
