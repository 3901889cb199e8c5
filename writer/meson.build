format_lib = static_library(
  'gtformat',
  files(
    'base/byte_set.c',
    'base/bytes.c',
    'base/hash.c',
    'base/process.c',
    'base/strings.c',
    'base/text.c',
    'base/thread.c',
    'base/units.c',
    'format/block.c',
    'format/chunk.c',
    'format/definitions_read.c',
    'format/definitions_write.c',
    'format/deltas.c',
    'format/encoder.c',
    'format/encoder_chunk.c',
    'format/file_name.c',
    'format/index.c',
    'format/layout.c',
    'format/metadata.c',
    'format/notes.c',
    'format/shape.c',
    'format/spans_decode.c',
    'format/spans_encode.c',
    'format/stacks.c',
    'format/stream.c',
  ),
  dependencies: [base_dep, zstd_dep, xxhash_dep],
  gnu_symbol_visibility: 'hidden',
)
format_dep = declare_dependency(link_with: format_lib, dependencies: [base_dep, zstd_dep])

ring_lib = static_library(
  'gtring',
  'ring.c',
  c_args: '-fno-sanitize=thread',
  dependencies: [base_dep, ck_dep],
  gnu_symbol_visibility: 'hidden',
)

writer_lib = static_library(
  'gtwriter',
  files(
    'descriptor.c',
    'file.c',
    'filler.c',
    'notebook.c',
    'output.c',
    'parts.c',
    'pointers.c',
    'pool.c',
    'standing.c',
    'writer.c',
  ),
  link_with: ring_lib,
  dependencies: format_dep,
  gnu_symbol_visibility: 'hidden',
)
writer_dep = declare_dependency(link_with: writer_lib, dependencies: format_dep)
