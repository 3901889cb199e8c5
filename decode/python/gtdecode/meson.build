# The package is put together in the build folder too, where the tests import it. It loads the
# library with ctypes, so nothing here needs Python's development files.
package_sources = files('__init__.py', '_job.py', '_library.py', '_parquet.py', 'dask.py', 'py.typed')
foreach source : package_sources
  configure_file(input: source, output: '@PLAINNAME@', copy: true)
endforeach

package_folder = ''
if get_option('wheel')
  # Pure, because one wheel serves every version of Python.
  interpreter = import('python').find_installation(pure: true)
  interpreter.install_sources(package_sources, subdir: 'gtdecode', install_tag: 'wheel')
  package_folder = interpreter.get_install_dir() / 'gtdecode'
endif

custom_target(
  input: libgtdecode,
  output: 'libgtdecode.so.0',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
  install: get_option('wheel'),
  install_dir: package_folder,
  install_tag: 'wheel',
)
