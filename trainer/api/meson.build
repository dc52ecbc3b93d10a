uses = ['base', 'model', 'trainer/input', 'trainer/space', 'trainer/inference', 'trainer/repair', 'trainer/learn', 'trainer/measure', 'trainer/study', 'trainer/report', 'codegen']
needs = []
sources = files(
  'campaigns.cc',
  'datasets.cc',
  'exports.cc',
  'fix.cc',
  'inputs.cc',
  'outputs.cc',
  'preconditions.cc',
  'queries.cc',
  'resolved_fix.cc',
  'spaces.cc',
  'studies.cc',
  'training.cc',
  'training_summary.cc',
)
