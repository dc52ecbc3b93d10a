project('consumer', 'c', 'cpp', default_options: ['cpp_std=c++14'])

runtime = dependency('espalier-c', fallback: 'espalier')
espalier = find_program('espalier')

checked = custom_target(
  input: ['budget.espl', 'app.config'],
  output: 'budget.checked',
  command: [espalier, 'check', '@INPUT@'],
  capture: true,
)
bytes = custom_target(
  input: 'budget.espl',
  output: 'bytes.h',
  command: [espalier, 'compile', '@INPUT@', '--emit', 'bytes', '--all-options', '-o', '@OUTPUT@'],
)
predicate = custom_target(
  input: 'budget.espl',
  output: 'budget.h',
  command: [espalier, 'compile', '@INPUT@', '-o', '@OUTPUT@'],
)

executable('runtime_consumer', 'runtime_consumer.c', bytes, checked, dependencies: runtime)
executable('predicate_consumer', 'predicate_consumer.cc', predicate)
