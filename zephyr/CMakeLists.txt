include("${ZEPHYR_CURRENT_MODULE_DIR}/packaging/espalier.cmake")

if(CONFIG_ESPALIER)
  zephyr_include_directories("${ZEPHYR_CURRENT_MODULE_DIR}/runtime/include")
  zephyr_library()
  zephyr_library_sources("${ZEPHYR_CURRENT_MODULE_DIR}/runtime/c_api.cc")
endif()
