project(
  'espalier',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'warning_level=2'],
)

cxx = meson.get_compiler('cpp')
# A fused multiply-add rounds differently, and models must not depend on it.
add_project_arguments(
  cxx.get_supported_arguments('-ffp-contract=off', '-fno-math-errno'),
  language: 'cpp',
)
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif

subdir('runtime')

# A firmware's cross build needs a trainer for the build machine, so it uses an installed one.
has_trainer = get_option('trainer') and not (meson.is_subproject() and meson.is_cross_build())
if has_trainer
  if not cxx.version().version_compare(cxx.get_id() == 'gcc' ? '>= 16' : '>= 22')
    error('The trainer needs GCC 16 or Clang 22. For the runtime alone, set -Dtrainer=false.')
  endif
  # Debian's Meson has no `cpp_std` value for C++23. The runtime stays C++14, for devices' compilers.
  # Debian's Abseil lacks an include of <cstdint>, and includes <ciso646>, which emits a #warning.
  cpp23 = declare_dependency(compile_args: ['-std=c++23', '-include', 'cstdint', '-Wno-cpp'])
  subdir('schema')
  # Each directory's meson.build sets its `sources`, the libraries that it `needs`, and the directories
  # that it `uses`, which must precede it here. The build fails on an include from any other.
  targets = {}
  libraries = {}
  foreach directory : [
    'base',
    'model',
    'trainer/input',
    'trainer/space',
    'trainer/inference',
    'trainer/repair',
    'trainer/learn',
    'trainer/measure',
    'trainer/study',
    'trainer/report',
    'codegen',
    'trainer/api',
    'trainer/cli',
  ]
    subdir(directory)
    needs += cpp23
    foreach used : uses
      needs += targets[used]
    endforeach
    name = directory.split('/')[-1]
    checked = custom_target(
      output: name + '.uses',
      depfile: name + '.d',
      command: [find_program('tests/check_uses.py'), '@OUTPUT@', '@DEPFILE@', directory, uses],
    )
    # A unity build parses the large headers once per twenty sources, which takes a third of the time.
    # File-private names must therefore be unique within a directory.
    options = ['unity=on', 'unity_size=20']
    # Only the loops over rows benefit from -O3, which is slow to compile.
    if get_option('optimization') == '3' and name not in ['base', 'model', 'input', 'learn']
      options += name in ['measure', 'report', 'codegen', 'api', 'cli'] ? 'optimization=1' : 'optimization=2'
    endif
    library = static_library(
      name,
      sources,
      dependencies: needs,
      link_depends: checked,
      override_options: options,
    )
    targets += {directory: declare_dependency(link_with: library, include_directories: '.', dependencies: needs)}
    libraries += {directory: library}
  endforeach
  subdir('trainer')
  subdir('python')
  if not meson.is_subproject()
    subdir('bench')
    subdir('tests')
  endif
endif
if not get_option('wheel')
  subdir('packaging')
endif
