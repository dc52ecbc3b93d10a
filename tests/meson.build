subdir('fuzz')

tests_feature = get_option('tests')
rapidcheck = cxx.find_library('rapidcheck', has_headers: 'rapidcheck.h', required: tests_feature)
pytest = find_program('pytest-3', 'pytest', required: tests_feature)
if not (rapidcheck.found() and pytest.found() and cxx.has_header('doctest/doctest.h', required: tests_feature))
  subdir_done()
endif

fast_build_options = ['optimization=1', 'unity=on', 'unity_size=9']

support = static_library(
  'support',
  'support/main.cc',
  'support/property.cc',
  'support/temporary_directory.cc',
  dependencies: targets['model'],
  override_options: fast_build_options,
)

unit_tests = executable(
  'unit_tests',
  'model/model_file_test.cc',
  'codegen/predicate_test.cc',
  'support/random_model.cc',
  'trainer/input/dataset_test.cc',
  'trainer/input/table_test.cc',
  'trainer/learn/pool_test.cc',
  'trainer/learn/gaussian_process_test.cc',
  'trainer/inference/confusion_test.cc',
  'trainer/learn/grower_test.cc',
  'trainer/inference/rule_test.cc',
  'trainer/space/circuit_test.cc',
  'support/switches.cc',
  'trainer/learn/folds_test.cc',
  'trainer/learn/model_selection_test.cc',
  'trainer/learn/teacher_test.cc',
  'trainer/inference/model_evaluator_test.cc',
  'base/files_test.cc',
  'trainer/learn/certificate_test.cc',
  'trainer/learn/estimator_test.cc',
  'trainer/measure/active_learning_test.cc',
  'trainer/measure/campaign_dataset_test.cc',
  'trainer/measure/drift_test.cc',
  'trainer/measure/file_backup_test.cc',
  'trainer/measure/journal_test.cc',
  'trainer/measure/kconfig_file_test.cc',
  'trainer/measure/launcher_test.cc',
  'trainer/measure/metrics_test.cc',
  'trainer/measure/placeholders_test.cc',
  link_with: support,
  dependencies: [targets['codegen'], targets['trainer/measure'], targets['trainer/repair'], rapidcheck],
  override_options: fast_build_options,
)
test('unit', unit_tests, timeout: 1800)

# The runtime is all headers, so this sanitizes it. The linker would take copies
# of its inline functions from the libraries, did these objects not come first.
sanitize = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
runtime_tests = executable(
  'runtime_tests',
  'runtime/allocation_test.cc',
  'runtime/checker_test.cc',
  'runtime/configuration_test.cc',
  'runtime/number_test.cc',
  'support/random_model.cc',
  cpp_args: sanitize,
  link_args: sanitize,
  link_with: support,
  dependencies: [targets['model'], rapidcheck],
  override_options: fast_build_options,
)
test('runtime', runtime_tests, timeout: 1800)

has_xdist = run_command(pytest, '--help', check: false).stdout().contains('--numprocesses')
# Tests spend a fifth of their time waiting, so there is one worker more than there are processors.
workers = run_command('nproc', check: true).stdout().strip().to_int() + 1
xdist_args = has_xdist ? ['--numprocesses=@0@'.format(workers), '--dist=loadfile'] : []
test(
  'programs',
  pytest,
  args: ['-q', '-rs', '-p', 'no:cacheprovider', xdist_args, meson.current_source_dir()],
  env: {'ESPALIER_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: [espalier, espalier_check],
  # The tests take several minutes on an idle machine. The timeout is only there to end a hang.
  timeout: 3600,
  priority: 1,
)

# The cross compiler is often installed without its libraries.
arm = find_program('arm-none-eabi-g++', required: tests_feature)
has_arm = arm.found() and run_command(
  arm,
  ['--specs=nano.specs', '-include', 'cstdint', '-fsyntax-only', '-x', 'c++', '/dev/null'],
  check: tests_feature.enabled(),
).returncode() == 0
if has_arm and get_option('b_sanitize') == 'none'
  custom_target(
    output: 'size_report.md',
    command: [find_program('device/size_report.py'), espalier_check],
    depend_files: 'device/footprint.cc',
    capture: true,
    build_by_default: true,
  )
endif
