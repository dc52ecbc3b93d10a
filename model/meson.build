uses = ['base']
needs = [model_schema, messages]
sources = files(
  'estimator.cc',
  'graph.cc',
  'guard.cc',
  'kernel.cc',
  'option.cc',
  'model_reader.cc',
  'model_writer.cc',
  'objective.cc',
  'quantity.cc',
  'metadata.cc',
  'strip.cc',
)
