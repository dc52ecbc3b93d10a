flatbuffers = dependency('flatbuffers', include_type: 'system').partial_dependency(
  compile_args: true,
  includes: true,
)
protobuf = dependency('protobuf', include_type: 'system')

model_header = custom_target(
  input: 'model.fbs',
  output: 'model_generated.h',
  command: [find_program('flatc'), '--cpp', '--scoped-enums', '-o', '@OUTDIR@', '@INPUT@'],
)

proto_sources = []
proto_headers = []
foreach name : ['estimator', 'journal', 'results', 'space', 'study', 'table']
  generated = custom_target(
    input: name + '.proto',
    output: [name + '.pb.cc', name + '.pb.h'],
    command: [
      find_program('protoc'),
      '--proto_path=@CURRENT_SOURCE_DIR@',
      '--cpp_out=@OUTDIR@',
      '@INPUT@',
    ],
    install: name in ['results', 'study'] and not get_option('wheel'),
    install_dir: [false, get_option('includedir') / 'espalier/schema'],
  )
  proto_sources += generated
  proto_headers += generated[1]
endforeach

model_schema = declare_dependency(sources: model_header, dependencies: flatbuffers)
messages = declare_dependency(
  sources: proto_headers,
  link_with: static_library(
    'messages',
    proto_sources,
    dependencies: [cpp23, protobuf],
    override_options: ['optimization=1', 'warning_level=0'],
  ),
  dependencies: protobuf,
)
