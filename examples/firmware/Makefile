# Firmware whose build fails when its configuration would exceed the flash budget.
# It needs gcc-arm-none-eabi, python3-kconfiglib and an installed Espalier.
#
#   make                  train the flash size model, then build from .config
#   make run              run it under QEMU

BUDGET = flash <= 24KiB
BUILDS ?= 48
CONFIG ?= .config
OUT ?= out

include $(shell pkg-config --variable=makefile espalier)

CC = arm-none-eabi-gcc
CXX = arm-none-eabi-g++
TARGET = -mcpu=cortex-m0 -mthumb --specs=nano.specs --specs=nosys.specs
is_on = $(shell grep -qs '^CONFIG_$1=y' $(OUT)/resolved.config && echo y)
LEVEL = $(if $(call is_on,OPTIMIZE_SPEED),-O2,$(if $(call is_on,OPTIMIZE_DEBUG),-O0,-Os))
FLAGS = $(TARGET) $(LEVEL) -Wall -Wextra -Werror -ffunction-sections -fdata-sections \
  $(ESPALIER_CFLAGS) -I$(OUT) -include $(OUT)/autoconf.h
LINK = $(CC) $(TARGET) -nostartfiles -T board.ld -Wl,--gc-sections \
  $(if $(call is_on,LOG_FLOAT),-u _printf_float) $(filter %.o,$^) -lm -o $@
RUNTIME ?= $(OUT)/c_api.o
OBJECTS = $(addprefix $(OUT)/,board.o main.o sensor.o) $(RUNTIME)
ESPALIER_STAMP := $(CC) $(shell $(CC) -dumpversion)

$(OUT)/firmware.elf: $(OUT)/flash.checked $(OUT)/budget.o $(OUT)/model.o $(OBJECTS) board.ld
	$(LINK)

# The image without a model, for measuring.
$(OUT)/bare.elf: $(OBJECTS) board.ld
	$(LINK) -Wl,--defsym=built_in=0

# Each build has a separate scratch directory, so two can run in parallel.
$(OUT)/flash.espl: defconfig Kconfig board.c board.ld main.c sensor.c $(RUNTIME)
	rm -rf $(OUT)/flash.csv $(OUT)/flash.csv.journal
	$(ESPALIER) specialize --around defconfig --config-at '{scratch}/.config' \
	  --resolve 'KCONFIG_CONFIG={scratch}/.config /usr/bin/python3 -m olddefconfig' \
	  --metric 'flash:{scratch}/bare.elf' --accept '$(BUDGET)' --budget $(BUILDS) --jobs 2 \
	  --stamp '$(ESPALIER_STAMP)' -o $@ \
	  -- make OUT={scratch} CONFIG={scratch}/.config RUNTIME=$(RUNTIME) {scratch}/bare.elf
$(call espalier_check,$(OUT)/flash.checked,$(OUT)/flash.espl,$(OUT)/resolved.config)
$(call espalier_header,$(OUT)/flash_budget.h,$(OUT)/flash.espl,--autoconf)
$(call espalier_header,$(OUT)/flash_bytes.h,$(OUT)/flash.espl,--emit bytes)
$(OUT)/budget.o: $(OUT)/flash_budget.h
$(OUT)/model.o: $(OUT)/flash_bytes.h

$(OUT)/autoconf.h $(OUT)/resolved.config &: $(CONFIG) Kconfig | $(OUT)
	KCONFIG_CONFIG=$(CONFIG) /usr/bin/python3 -m genconfig --header-path $(OUT)/autoconf.h \
	  --config-out $(OUT)/resolved.config
	@touch $(OUT)/autoconf.h $(OUT)/resolved.config
.config:
	cp defconfig $@
$(OUT):
	mkdir -p $@

$(OUT)/%.o: %.c $(OUT)/autoconf.h
	$(CC) $(FLAGS) -c $< -o $@
$(OUT)/budget.o: budget.cc $(OUT)/autoconf.h
	$(CXX) $(FLAGS) -c $< -o $@
$(OUT)/c_api.o: $(ESPALIER_C_SOURCE) | $(OUT)
	$(CXX) $(TARGET) -Os -fno-exceptions -ffunction-sections $(ESPALIER_CFLAGS) -c $< -o $@

.PHONY: run
run: $(OUT)/firmware.elf
	qemu-system-arm -M microbit -nographic -semihosting -kernel $<
