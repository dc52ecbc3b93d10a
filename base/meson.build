uses = []
needs = [
  declare_dependency(include_directories: '../trainer/api/include'),
  runtime,
  flatbuffers,
  dependency('absl_flat_hash_map', include_type: 'system'),
  dependency('absl_statusor', include_type: 'system'),
  dependency('absl_str_format', include_type: 'system'),
  dependency('absl_strings', include_type: 'system'),
  dependency('libhwy', include_type: 'system'),
  dependency('pugixml', include_type: 'system'),
  dependency('tbb', include_type: 'system'),
  dependency('threads'),
  dependency('zlib', include_type: 'system'),
]
sources = files(
  'bits.cc',
  'file_descriptor.cc',
  'files.cc',
  'messages.cc',
  'parallel.cc',
  'parameter.cc',
  'quoting.cc',
  'statistics.cc',
  'text.cc',
  'xml.cc',
)
