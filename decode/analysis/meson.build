analysis_dep = decode_dep
