# Installed files refer to each other by relative paths, so the prefix is relocatable.
datadir = get_option('datadir')
to_prefix = ''
foreach component : datadir.split('/')
  to_prefix += '../'
endforeach
paths = {
  'VERSION': meson.project_version(),
  'BINDIR': to_prefix / get_option('bindir'),
  'INCLUDEDIR': to_prefix / get_option('includedir'),
  'LIBDIR': to_prefix / get_option('libdir'),
}

foreach name, subdirectory : {
  'espalier.pc': 'pkgconfig',
  'espalier.mk': 'espalier',
  'espalierConfig.cmake': 'cmake/espalier',
  'espalierConfigVersion.cmake': 'cmake/espalier',
}
  configure_file(input: name + '.in', output: name, configuration: paths, install_dir: datadir / subdirectory)
endforeach
install_data('espalier.cmake', install_dir: datadir / 'cmake/espalier')

if has_trainer
  configure_file(input: 'espalier-trainer.pc.in', output: 'espalier-trainer.pc', configuration: paths, install_dir: datadir / 'pkgconfig')
  install_data('completion.bash', rename: 'espalier', install_dir: datadir / 'bash-completion/completions')
  if meson.can_run_host_binaries()
    custom_target(
      output: 'espalier.1',
      command: [find_program('manual.sh'), espalier, espalier_check],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endif
endif
