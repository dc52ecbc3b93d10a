name: espalier
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
