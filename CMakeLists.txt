# The runtime and the build helpers, for FetchContent, add_subdirectory and ESP-IDF.
# Meson builds the trainer.
cmake_minimum_required(VERSION 4.4)

if(ESP_PLATFORM)
  idf_component_register(SRCS runtime/c_api.cc INCLUDE_DIRS runtime/include)
  return()
endif()

project(espalier LANGUAGES CXX)
include(packaging/espalier.cmake)
_espalier_add_targets(runtime/include runtime/c_api.cc)
