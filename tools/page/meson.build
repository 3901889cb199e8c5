# The page's own files, as C strings. A ? is escaped because ??= and the like are trigraphs.
page_assets = configuration_data()
foreach name : ['page.css', 'units.js', 'charts.js', 'tables.js', 'timeline.js', 'page.js']
  text = import('fs').read(name)
  text = text.replace('\\', '\\\\').replace('"', '\\"').replace('?', '\\?').replace('\n', '\\n')
  page_assets.set('GT_' + name.underscorify().to_upper(), '"' + text + '"')
endforeach
configure_file(output: 'assets.h', configuration: page_assets)

gtrace_sources += files('page.c')
gtrace_deps += cc.find_library('m')
