fs = import('fs')
deps_folder = meson.project_source_root() / '.deps'
python = find_program(deps_folder / 'venv/bin/python', 'python3')

sample = executable('sample', 'sample/sample.c', dependencies: dl_dep)

cmocka_dep = dependency('cmocka', required: false)
if cmocka_dep.found()
  subdir('unit')
else
  warning('No cmocka, so no unit tests: run tools/setup, then meson setup --reconfigure')
endif

# The simulator is compiled against NVIDIA's headers, which tools/setup fetches.
main_cupti = '13.0.85'
cupti_roots = {}
foreach version : fs.read('sim/releases').split()
  if fs.is_dir(deps_folder / 'cupti' / version)
    cupti_roots += {version: deps_folder / 'cupti' / version}
  endif
endforeach
if not cupti_roots.has_key(main_cupti)
  warning('No simulator, so no end-to-end tests: run tools/setup, then meson setup --reconfigure')
  subdir_done()
endif

subdir('sim')
subdir('e2e')
subdir('nvtx')
subdir('bench')
subdir('stacks')
subdir('perf')
subdir('rocm')
subdir('library')
subdir('fuzz')
subdir('gpu')
