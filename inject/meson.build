# The fuzzer builds this by itself.
settings_source = files('settings.c')

# Each source's folder adds to these: its code, and the entry points that only the library has.
source_files = []
source_deps = []
entry_files = files('departure.c', 'entry.c')
subdir('stacks')
subdir('perf')
subdir('rocm')
subdir('kfd')

# The `gtrace` command shares the settings, the kinds and the channel.
inject_core = static_library(
  'gtinject-core',
  settings_source,
  source_files,
  files(
    'api_choice.c',
    'boot_clock.c',
    'channel.c',
    'control.c',
    'cupti/activities.c',
    'cupti/api_filter.c',
    'cupti/capture.c',
    'cupti/directives.c',
    'cupti/kinds.c',
    'cupti/launch_check.c',
    'cupti/layout_tables.c',
    'cupti/layouts.c',
    'cupti/library.c',
    'cupti/options.c',
    'cupti/pacing.c',
    'cupti/stack_calls.c',
    'cupti/subscription.c',
    'environment.c',
    'exit_budget.c',
    'flusher.c',
    'identity.c',
    'last_thread.c',
    'log.c',
    'nvtx/calls.c',
    'nvtx/collector.c',
    'nvtx/names.c',
    'nvtx/open_ranges.c',
    'nvtx/recent_names.c',
    'nvtx/records.c',
    'nvtx/thread.c',
    'nvtx/trigger.c',
    'session.c',
    'window.c',
  ),
  dependencies: [writer_dep, dl_dep, source_deps],
  gnu_symbol_visibility: 'hidden',
)
inject_core_dep = declare_dependency(link_with: inject_core, dependencies: [writer_dep, dl_dep])

# nodelete: our threads and CUPTI's pointers to us outlive any dlclose.
# now: no callback ever enters the dynamic linker.
gtinject = shared_library(
  'gtinject',
  entry_files,
  dependencies: inject_core_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete,-z,now,--gc-sections',
  ],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  install: true,
)
