# Builds a C program that uses the runtime and a C++ program that uses the generated predicate.
cmake_minimum_required(VERSION 4.4)
project(consumer C CXX)

if(ESPALIER_GIT)
  include(FetchContent)
  FetchContent_Declare(espalier GIT_REPOSITORY "${ESPALIER_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(espalier)
else()
  set(CMAKE_SIZEOF_VOID_P 4) # Simulates a 32-bit microcontroller toolchain.
  find_package(espalier 0.1 REQUIRED)
endif()

add_executable(runtime_consumer runtime_consumer.c)
target_link_libraries(runtime_consumer PRIVATE espalier::c)
espalier_generate_header(runtime_consumer MODEL budget.espl EMIT bytes ALL_OPTIONS OUTPUT bytes.h)
espalier_check(runtime_consumer MODEL budget.espl CONFIG app.config)

add_executable(predicate_consumer predicate_consumer.cc)
espalier_generate_header(predicate_consumer MODEL budget.espl)
