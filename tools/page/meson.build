gtrace_sources += files('page.c')
gtrace_deps += cc.find_library('m')
