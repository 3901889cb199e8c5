# `run` builds these with clang, in a folder of its own. Other builds list them only for the linter.
settings_dep = declare_dependency(sources: settings_source, dependencies: format_dep)
kfd_dep = declare_dependency(sources: kfd_parsing_source, dependencies: format_dep)
targets = {'codec': format_dep, 'import': import_dep, 'reader': decode_dep, 'settings': settings_dep}
targets += {'kfd': kfd_dep}
foreach name, dependency : targets
  executable(
    'fuzz-' + name,
    name + '.c',
    dependencies: dependency,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach

if get_option('b_sanitize') == 'none'
  test(
    'fuzz',
    find_program('run'),
    args: ['all', '-seed=1', '-runs=1000'],
    env: {'FUZZ_BUILD': meson.current_build_dir() / 'clang', 'FUZZ_FRESH': '1'},
    timeout: 1800,
  )
endif
