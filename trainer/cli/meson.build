uses = ['base', 'trainer/api']
needs = [
  dependency('CLI11', include_type: 'system'),
  declare_dependency(compile_args: '-DESPALIER_VERSION="@0@"'.format(meson.project_version())),
]
sources = files(
  'annotations.cc',
  'check_command.cc',
  'compile_command.cc',
  'evaluate_command.cc',
  'fix_command.cc',
  'flags.cc',
  'influence_command.cc',
  'measure_command.cc',
  'pack_command.cc',
  'predict_command.cc',
  'printing.cc',
  'progress.cc',
  'report_command.cc',
  'rules_command.cc',
  'shared_flags.cc',
  'space_commands.cc',
  'study_command.cc',
  'training_commands.cc',
)
