espalier = executable('espalier', 'main.cc', dependencies: targets['trainer/cli'], install: true)
meson.override_find_program('espalier', espalier)

if not get_option('wheel')
  trainer_library = shared_library(
    'espalier',
    link_whole: libraries['trainer/api'],
    dependencies: targets['trainer/api'],
    soversion: 0,
    install: true,
  )
  install_headers(
    'api/include/espalier/campaign_options.h',
    'api/include/espalier/campaigns.h',
    'api/include/espalier/enum_names.h',
    'api/include/espalier/exports.h',
    'api/include/espalier/library.h',
    'api/include/espalier/observer.h',
    'api/include/espalier/options.h',
    'api/include/espalier/parameter_ranges.h',
    'api/include/espalier/queries.h',
    'api/include/espalier/result_text.h',
    'api/include/espalier/sampling_options.h',
    'api/include/espalier/sources.h',
    'api/include/espalier/spaces.h',
    'api/include/espalier/studies.h',
    'api/include/espalier/study_options.h',
    'api/include/espalier/training.h',
    subdir: 'espalier',
  )
  meson.override_dependency('espalier-trainer', targets['trainer/api'])
endif
