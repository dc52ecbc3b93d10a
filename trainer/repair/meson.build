uses = ['base', 'model', 'trainer/input', 'trainer/space', 'trainer/inference']
needs = [dependency('re2', include_type: 'system')]
sources = files(
  'alternatives.cc',
  'config_writer.cc',
  'document_writer.cc',
  'fix.cc',
  'nearest.cc',
  'novelty.cc',
  'search_space.cc',
)
