uses = ['base', 'model', 'trainer/input', 'trainer/space', 'trainer/verdict', 'trainer/learn']
needs = [dependency('re2', include_type: 'system')]
sources = files(
  'campaign.cc',
  'configuration_files.cc',
  'doubt.cc',
  'drift.cc',
  'journal.cc',
  'launch_server.cc',
  'launcher.cc',
  'measure_table.cc',
  'metrics.cc',
  'placeholders.cc',
  'recipe.cc',
  'results.cc',
  'rounds.cc',
  'runner.cc',
  'scripts.cc',
  'slurm.cc',
  'specialize.cc',
  'subjects.cc',
  'trial.cc',
)
