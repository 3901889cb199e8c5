executable('write-trace', 'write_trace.c', dependencies: writer_dep)
executable('sum-table', 'sum_table.c', dependencies: libgtdecode_dep)
