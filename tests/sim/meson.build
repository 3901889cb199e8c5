# NVIDIA's headers are not held to our warnings.
sim_deps = {}
foreach version, root : cupti_roots
  sim_deps += {
    version: declare_dependency(
      compile_args: ['-isystem', root / 'include'],
      dependencies: [base_dep, dl_dep],
    ),
  }
endforeach
nvidia_dep = sim_deps[main_cupti]

sim_driver = shared_library('cuda', 'driver.c', soversion: 1, dependencies: nvidia_dep)
sim_targets = [sim_driver]

# The main release is libcupti.so.13 and `player`; the others carry their version in the name.
foreach version, root : cupti_roots
  is_main = version == main_cupti
  suffix = is_main ? '' : '-' + version
  api_names = custom_target(
    output: 'api_names@0@.inc'.format(suffix),
    command: [python, files('api_names.py'), root / 'include'],
    depend_files: 'headers.py',
    capture: true,
  )
  records = static_library(
    'simrecords' + suffix,
    'records.c',
    api_names,
    c_args: '-DSIM_API_NAMES="api_names@0@.inc"'.format(suffix),
    dependencies: sim_deps[version],
    gnu_symbol_visibility: 'hidden',
  )
  cupti = shared_library(
    'cupti' + suffix,
    files('activity.c', 'buffers.c', 'cupti.c', 'delivery.c', 'ledger.c', 'operations.c'),
    'sharing.c',
    # LeakSanitizer crashes on the dynamic thread-locals of a library that was loaded late.
    c_args: '-ftls-model=initial-exec',
    soversion: version.split('.')[0],
    link_with: [records, sim_driver],
    dependencies: sim_deps[version],
  )
  sim_targets += cupti
  sim_targets += executable(
    'player' + suffix,
    files('player.c', 'script.c'),
    link_with: [records, sim_driver],
    dependencies: sim_deps[version],
  )
  if is_main
    sim_cupti = cupti
    sim_records = records
  endif
endforeach

sim_rocm = shared_library(
  'rocprofiler-sdk',
  files('rocm_buffer.c', 'rocm_runtime.c', 'rocm_sdk.c'),
  soversion: 1,
  dependencies: [format_dep, dl_dep],
)
sim_targets += executable('rocm-player', 'rocm_player.c', link_with: sim_rocm, dependencies: format_dep)
