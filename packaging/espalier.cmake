# Espalier's targets and functions for CMake; docs/build-systems.md describes them.
# Set ESPALIER_EXECUTABLE to select the program, for example when cross-compiling.

find_program(ESPALIER_EXECUTABLE espalier NO_CMAKE_FIND_ROOT_PATH)

function(_espalier_add_targets include_dir c_source)
  if(TARGET espalier::runtime)
    return()
  endif()
  get_filename_component(include_dir "${include_dir}" ABSOLUTE)
  get_filename_component(c_source "${c_source}" ABSOLUTE)
  add_library(espalier::runtime INTERFACE IMPORTED GLOBAL)
  target_include_directories(espalier::runtime INTERFACE "${include_dir}")
  add_library(espalier::c INTERFACE IMPORTED GLOBAL)
  target_sources(espalier::c INTERFACE "${c_source}")
  target_link_libraries(espalier::c INTERFACE espalier::runtime)
  if(CMAKE_CXX_COMPILE_FEATURES)
    target_compile_features(espalier::runtime INTERFACE cxx_std_14)
  endif()
endfunction()

# Sets `model`, `model_flags` and `inputs` from the caller's parsed arguments.
macro(_espalier_read_model caller)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_MODEL)
    message(FATAL_ERROR "${caller} needs MODEL, and does not take: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT ESPALIER_EXECUTABLE)
    message(FATAL_ERROR "${caller} cannot find the espalier program; set ESPALIER_EXECUTABLE")
  endif()
  get_filename_component(model "${arg_MODEL}" ABSOLUTE)
  set(inputs "${model}")
  if(IS_ABSOLUTE "${ESPALIER_EXECUTABLE}")
    list(APPEND inputs "${ESPALIER_EXECUTABLE}")
  endif()
  set(model_flags)
  if(DEFINED arg_PROFILE)
    list(APPEND model_flags "--profile=${arg_PROFILE}")
  endif()
  if(DEFINED arg_LIMIT)
    list(APPEND model_flags "--limit=${arg_LIMIT}")
  endif()
  if(DEFINED arg_STAMP)
    string(REPLACE ";" "$<SEMICOLON>" stamp "${arg_STAMP}")
    list(APPEND model_flags "--stamp=${stamp}")
  endif()
endmacro()

# Sets `check_marker` to a file that is created when the configuration is accepted.
macro(_espalier_add_check)
  get_filename_component(config "${arg_CONFIG}" ABSOLUTE)
  set(check_flags ${model_flags})
  foreach(glob IN LISTS arg_IGNORE)
    list(APPEND check_flags "--ignore=${glob}")
  endforeach()
  if(arg_ABSENT_IS_OFF)
    list(APPEND check_flags --absent-is-off)
  endif()
  if(arg_EXTRAPOLATE)
    list(APPEND check_flags --extrapolate)
  endif()
  string(MD5 id "${target} ${model} ${config} ${check_flags} ${arg_OUTPUT}")
  set(check_marker "${CMAKE_CURRENT_BINARY_DIR}/espalier-${id}.checked")
  add_custom_command(
    OUTPUT "${check_marker}"
    COMMAND "${CMAKE_COMMAND}" -E remove "${check_marker}"
    COMMAND "${ESPALIER_EXECUTABLE}" check "${model}" "${config}" ${check_flags}
    COMMAND "${CMAKE_COMMAND}" -E touch "${check_marker}"
    DEPENDS ${inputs} "${config}"
    COMMENT "Checking ${arg_CONFIG} against ${arg_MODEL}"
    VERBATIM)
endmacro()

# Fails the build of `target` unless CONFIG is accepted. If `target` does not
# exist, creates it as a default target.
function(espalier_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ABSENT_IS_OFF;EXTRAPOLATE" "MODEL;CONFIG;PROFILE;LIMIT;STAMP" "IGNORE")
  _espalier_read_model(espalier_check)
  if(NOT arg_CONFIG)
    message(FATAL_ERROR "espalier_check needs CONFIG")
  endif()
  _espalier_add_check()
  if(TARGET ${target})
    add_custom_target(espalier_check_${id} DEPENDS "${check_marker}")
    add_dependencies(${target} espalier_check_${id})
  else()
    add_custom_target(${target} ALL DEPENDS "${check_marker}")
  endif()
endfunction()

# Puts the header OUTPUT on the include path of `target`. If `target` does not
# exist, creates an interface library. With CONFIG, also runs `espalier check`.
function(espalier_generate_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "AUTOCONF;ALL_OPTIONS;RULES_ONLY;ABSENT_IS_OFF;EXTRAPOLATE"
                        "MODEL;OUTPUT;EMIT;NAMESPACE;CONFIG;PROFILE;LIMIT;STAMP" "IGNORE")
  _espalier_read_model(espalier_generate_header)
  if(NOT arg_OUTPUT)
    get_filename_component(stem "${model}" NAME_WE)
    set(arg_OUTPUT "${stem}.h")
  endif()
  set(check_marker)
  if(arg_CONFIG)
    _espalier_add_check()
  endif()
  set(flags ${model_flags})
  if(arg_EMIT)
    list(APPEND flags "--emit=${arg_EMIT}")
  endif()
  if(arg_NAMESPACE)
    list(APPEND flags "--namespace=${arg_NAMESPACE}")
  endif()
  if(arg_AUTOCONF)
    list(APPEND flags --autoconf)
  endif()
  if(arg_ALL_OPTIONS)
    list(APPEND flags --all-options)
  endif()
  if(arg_RULES_ONLY)
    list(APPEND flags --rules-only)
  endif()
  get_filename_component(header "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}/espalier-${target}")
  get_filename_component(header_directory "${header}" DIRECTORY)
  file(MAKE_DIRECTORY "${header_directory}")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${ESPALIER_EXECUTABLE}" compile "${model}" -o "${header}" ${flags}
    DEPENDS ${inputs}
    COMMENT "Compiling ${arg_MODEL} to ${arg_OUTPUT}"
    VERBATIM)
  string(MD5 id "${header}")
  add_custom_target(espalier_header_${id} DEPENDS "${header}" ${check_marker})
  if(TARGET ${target})
    target_include_directories(${target} PRIVATE "${header_directory}")
  else()
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE "${header_directory}")
  endif()
  add_dependencies(${target} espalier_header_${id})
endfunction()
