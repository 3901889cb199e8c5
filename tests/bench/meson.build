shared_module(
  'baseline',
  'baseline.c',
  link_with: sim_cupti,
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [nvidia_dep, zstd_dep],
)

executable('use-library', 'use_library.c', dependencies: libgtdecode_dep)
if is_variable('nvtx_dep')
  subdir('awkward')
endif

benchmarks = {
  'everything': 'everything',
  'size': 'capture',
  'cpu': 'capture',
  'throughput': 'capture',
  'memory': 'capture',
  'decode': 'decode',
  'kinds': 'kinds',
  'nvtx': 'nvtx',
  'report': 'report',
  'import': 'importers',
  'library': 'library',
  'load': 'load',
  'diff': 'diff',
  'export': 'export',
  'ranks': 'ranks',
  'page': 'page',
  'profiles': 'profiles',
  'stacks': 'stacks',
  'samples': 'samples',
  'rocm': 'rocm',
}
foreach name, module : benchmarks
  benchmark(name, python, args: ['-m', 'bench.' + module, name], env: python_env, timeout: 1800)
endforeach
