uses = ['base', 'model', 'trainer/input', 'trainer/inference', 'trainer/study']
needs = []
sources = files(
  'charts.cc',
  'estimates_section.cc',
  'html.cc',
  'quality.cc',
  'report.cc',
  'rules_section.cc',
  'study_output.cc',
)

fs = import('fs')
configure_file(
  input: 'assets.h.in',
  output: 'assets.h',
  configuration: {'STYLE': fs.read('page.css'), 'SCRIPT': fs.read('page.js')},
)
