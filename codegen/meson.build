uses = ['base', 'model', 'trainer/space', 'trainer/inference']
needs = []
sources = files(
  'autoconf_lowering.cc',
  'byte_header.cc',
  'c_emitter.cc',
  'compile.cc',
  'condition_lowering.cc',
  'constraint_formats.cc',
  'cpp_emitter.cc',
  'graph_lowering.cc',
  'identifiers.cc',
  'ir.cc',
  'lowering.cc',
  'preprocessor.cc',
  'printer.cc',
)
