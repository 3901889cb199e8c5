shared_module(
  'nullclient',
  'null_client.c',
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: inject_core_dep,
)

# As PTX with a static runtime, it runs on any GPU from Turing on, with only the driver.
# Without nvcc here, tests/gpu/run compiles it on the GPU's host.
nvcc = find_program('nvcc', required: false)
if nvcc.found() and get_option('b_sanitize') == 'none'
  custom_target(
    input: 'programs.cu',
    output: 'programs',
    command: [nvcc, '-O2', '-arch=sm_75', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endif
