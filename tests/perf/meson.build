# A sanitizer would add frames and move variables, so it is only linked in.
busy_options = {
  'c_args': ['-O2', '-g', '-fomit-frame-pointer', '-fno-sanitize=all'],
  'dependencies': [base_dep, dl_dep],
}
executable('busy', 'busy.c', kwargs: busy_options)
# As good as preloaded, which a sanitized library cannot be.
executable(
  'busy-linked',
  'busy.c',
  link_with: gtinject,
  link_args: ['-Wl,--no-as-needed', gtinject.full_path()],
  kwargs: busy_options,
)
foreach name : ['first', 'second']
  shared_module(name, 'visitor.c', override_options: 'b_sanitize=none')
endforeach
executable('sandbox', 'sandbox.c', dependencies: base_dep, override_options: 'b_sanitize=none')
executable('parse', 'parse.c', dependencies: inject_core_dep)
