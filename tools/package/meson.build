helper = [import('python').find_installation(), '-B']
# A wheel's data folder is the environment itself.
share = get_option('wheel') ? get_option('datadir') / 'share' : get_option('datadir')
man_folder = get_option('wheel') ? share / 'man' : get_option('mandir')
lib_folder = get_option('wheel') ? get_option('datadir') / 'lib' : get_option('libdir')
installed = {'install': true, 'install_tag': command_tag}

if meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  custom_target(
    'manual',
    input: [gtrace, gtdecode],
    output: ['man1', 'completions'],
    command: [helper, files('manual.py'), '@INPUT@', '@OUTPUT@'],
    depend_files: ['command_help.py', 'completion.bash'],
    install_dir: [man_folder, share / 'bash-completion'],
    kwargs: installed,
  )
endif

# Debian's names for what is compiled into our own files. docs/install.md has the terms.
linked = ['libck-dev', 'libiberty-dev', 'libxxhash-dev', 'libzstd-dev']
bundled = []
if portable
  linked += ['liblzma-dev', 'libsqlite3-dev', 'zlib1g-dev']
  bundled = custom_target(
    'bundle',
    output: 'gtrace',
    command: [
      helper, files('bundle.py'), '@OUTPUT@', patchelf,
      'libdw.so.1', 'libunwind.so.8', 'libunwind-@0@.so.8'.format(host_machine.cpu_family()),
    ],
    depend_files: 'system_packages.py',
    install_dir: lib_folder,
    kwargs: installed,
  )
endif

install_data('../../LICENSE', install_dir: share / 'doc/gtrace', install_tag: command_tag)
if dpkg_query.found()
  custom_target(
    'licences',
    output: 'licences',
    command: [
      helper, files('licences.py'), '@OUTPUT@',
      '--linked', linked,
      portable ? ['--bundled', bundled] : [],
    ],
    depend_files: 'system_packages.py',
    install_dir: share / 'doc/gtrace',
    kwargs: installed,
  )
else
  warning('No dpkg, so the libraries\' licences are not collected: add them before you pass this on')
endif
