runtime = declare_dependency(include_directories: 'include', version: meson.project_version())
meson.override_dependency('espalier', runtime)
meson.override_dependency(
  'espalier-c',
  declare_dependency(sources: files('c_api.cc'), dependencies: runtime, version: meson.project_version()),
)
install_subdir('include/espalier', install_dir: get_option('includedir'))
install_data('c_api.cc')
if not meson.is_subproject()
  # Users compile it themselves; this holds it to the project's warnings and lint.
  static_library('c_api', 'c_api.cc', dependencies: runtime, override_options: ['cpp_std=c++14'])
endif

if cxx.has_header('sys/mman.h')
  espalier_check = executable(
    'espalier-check',
    'check_main.cc',
    cpp_args: cxx.get_supported_arguments(
      '-fno-exceptions',
      '-fno-asynchronous-unwind-tables',
      '-fno-align-functions',
      '-fno-align-jumps',
      '-fno-align-loops',
      '-finline-limit=76',
      '-fno-tree-vectorize',
    ),
    link_args: get_option('b_sanitize') == 'none' ? cxx.get_supported_link_arguments('-static') : [],
    dependencies: runtime,
    override_options: ['cpp_std=c++14', 'optimization=2'],
    install: true,
  )
  if not meson.is_cross_build()
    meson.override_find_program('espalier-check', espalier_check)
  endif
endif
