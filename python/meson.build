python = import('python').find_installation(required: get_option('python'), pure: false)
if get_option('python').disabled() or not python.found()
  subdir_done()
endif

python.extension_module(
  '_native',
  'native.cc',
  dependencies: [
    targets['trainer/api'],
    python.dependency(include_type: 'system'),
    dependency('pybind11', include_type: 'system'),
  ],
  # It only passes arguments on, and this compiles it in half the time.
  override_options: ['optimization=1'],
  subdir: 'espalier',
  install: true,
)
python.install_sources(
  'espalier/__init__.py',
  'espalier/_inputs.py',
  'espalier/_model.py',
  'espalier/_native.pyi',
  'espalier/_results.py',
  'espalier/py.typed',
  'espalier/sklearn.py',
  subdir: 'espalier',
)
