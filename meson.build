project(
  'gtrace',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.13',
  default_options: [
    'c_std=c23',
    'buildtype=release',
    'warning_level=2',
    'b_lundef=true',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
# Clang serves the fuzzers and the linter.
oldest_compiler = {'gcc': '16', 'clang': '22'}.get(cc.get_id(), '')
if oldest_compiler == '' or cc.version().version_compare('<' + oldest_compiler)
  error('gtrace needs GCC 16 or later, and this is', cc.get_id(), cc.version() + ': set CC')
endif
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-ffunction-sections',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wvla',
    '-Wno-format-nonliteral',
    '-Wno-format-truncation',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
  ),
  language: 'c',
)

base_dep = declare_dependency(include_directories: '.', dependencies: dependency('threads'))
dl_dep = cc.find_library('dl')
# Static, so that libgtinject.so needs only libc and cannot clash with a program's own copy.
zstd_dep = dependency('libzstd', version: '>=1.4.0', static: true)
iberty_dep = cc.find_library('iberty', has_headers: 'libiberty/demangle.h')
# Only the headers of these two are used.
xxhash_dep = dependency('libxxhash', version: '>=0.8.0').partial_dependency(compile_args: true)
ck_dep = dependency('ck').partial_dependency(compile_args: true)

# What is bundled must come with its licence, which Debian's packages give.
dpkg_query = find_program('dpkg-query', required: get_option('portable').enabled())
patchelf = find_program('patchelf', required: get_option('portable'))
portable = dpkg_query.found() and patchelf.found()
sqlite_dep = dependency('sqlite3', version: '>=3.31', static: portable)
zlib_dep = dependency('zlib', static: portable)
lzma_dep = dependency('liblzma', static: portable)

subdir('writer')
subdir('inject')
subdir('decode')
subdir('tools')
subdir('decode/python')
subdir('tools/package')

if get_option('tests')
  subdir('tests')
endif
