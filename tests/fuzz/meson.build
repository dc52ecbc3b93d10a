# Without -Dfuzzers `./dev test` only compiles them, so that they keep up with the code.
if not get_option('fuzzers')
  static_library('fuzzers', 'elf_fuzzer.cc', 'model_fuzzer.cc', 'space_fuzzer.cc', 'text_fuzzer.cc', dependencies: targets['trainer/measure'], override_options: ['optimization=0'], build_by_default: false)
  subdir_done()
endif

foreach name : ['elf_fuzzer', 'model_fuzzer', 'space_fuzzer', 'text_fuzzer']
  executable(name, name + '.cc', link_args: '-fsanitize=fuzzer', dependencies: targets['trainer/learn'])
endforeach
