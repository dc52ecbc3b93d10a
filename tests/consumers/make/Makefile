include $(shell pkg-config --variable=makefile espalier)

all: build/runtime_consumer build/predicate_consumer

$(shell mkdir -p build)
$(call espalier_check,build/budget.checked,budget.espl,app.config)
$(call espalier_header,build/bytes.h,budget.espl,--emit bytes --all-options)
$(call espalier_header,build/budget.h,budget.espl)

build/c_api.o: $(ESPALIER_C_SOURCE)
	$(CXX) -fno-exceptions $(ESPALIER_CFLAGS) -c $< -o $@
# The C driver links this, which verifies that the runtime needs no C++ library.
build/runtime_consumer: runtime_consumer.c build/c_api.o build/bytes.h build/budget.checked
	$(CC) -std=c99 -Wall -Wextra -Wpedantic -Werror $(shell pkg-config --cflags espalier) -Ibuild $< build/c_api.o -o $@
build/predicate_consumer: predicate_consumer.cc build/budget.h
	$(CXX) -Ibuild $< -o $@
