uses = ['base', 'model', 'trainer/input', 'trainer/space', 'trainer/inference', 'trainer/learn']
needs = []
sources = files(
  'influence.cc',
  'sampling.cc',
  'statistics.cc',
  'stepwise.cc',
  'strategies.cc',
  'table_space.cc',
  'tables.cc',
  'ranking.cc',
  'workload.cc',
)
