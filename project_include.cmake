# ESP-IDF includes this file before any component, so every component can call the CMake functions.
include("${CMAKE_CURRENT_LIST_DIR}/packaging/espalier.cmake")
