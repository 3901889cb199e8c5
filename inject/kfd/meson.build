# AMD's kernel driver. The fuzzer builds the first part by itself.
kfd_parsing_source = files('lines.c', 'pairing.c')
source_files += kfd_parsing_source + files('collector.c', 'records.c')
