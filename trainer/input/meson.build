uses = ['base', 'model']
needs = []
sources = files(
  'blanks.cc',
  'column_roles.cc',
  'config_column.cc',
  'configuration.cc',
  'conqueror_table.cc',
  'csv_reader.cc',
  'csv_syntax.cc',
  'csv_writer.cc',
  'dataset.cc',
  'json_configuration.cc',
  'metric_column.cc',
  'modules.cc',
  'number_style.cc',
  'option_values.cc',
  'outcomes.cc',
  'packed_table.cc',
  'run_status.cc',
  'table.cc',
  'table_builder.cc',
  'table_file.cc',
)
