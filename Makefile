# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0

# Where the build goes.
O ?= build

CFLAGS ?= -O2 -g
PYTEST ?= pytest
GCC_VERSIONS ?= 11 13 15 16
# Our own checks build with WERROR=1; a newer compiler's warnings should not stop anyone else.
WERROR ?= 0

ALL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFGEN_VERSION='"$(VERSION)"' -Iinclude $(CPPFLAGS)
ALL_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -pthread -Wall -Wextra -Wmissing-prototypes \
	$(if $(filter 1,$(WERROR)),-Werror) $(CFLAGS) $(SANITIZE)
LIBS := -ldw -lelf -lZydis -ldeflate -liberty -l:libtraceevent.a -ldl -lm

objects = $(patsubst %.c,$(O)/%.o,$(sort $(wildcard $(1))))
PERF_OBJECTS := $(call objects,plugin/perf/*.c)
DRIVER_OBJECTS := $(call objects,plugin/driver/*.c)
CORE_OBJECTS := $(filter-out $(PERF_OBJECTS) $(DRIVER_OBJECTS),$(call objects,plugin/*/*.c))
CORE_OBJECTS += $(O)/flamegraph_script.o
UNIT_OBJECTS := $(call objects,tests/unit/*.c)
UNIT_TESTS := $(patsubst $(O)/tests/unit/%.o,$(O)/unit/%,$(UNIT_OBJECTS))

all: $(O)/profgen.so $(O)/profgen

# perf closes the plugin before our exit handler runs, hence nodelete.
$(O)/profgen.so: $(PERF_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete,-z,defs,--exclude-libs,ALL -o $@ $^ $(LIBS)

$(O)/profgen: $(DRIVER_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(UNIT_TESTS): $(O)/unit/%: $(O)/tests/unit/%.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/listing: $(O)/tests/tools/listing.o $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/flamegraph_script.c: plugin/formats/flamegraph.js Makefile
	@mkdir -p $(@D)
	{ echo 'const char flamegraph_script[] = {'; \
		od -An -v -to1 $< | sed "s/[0-7]\{3\}/'\\\\&',/g"; echo '0 };'; } >$@

$(O)/flamegraph_script.o: $(O)/flamegraph_script.c
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

unit: $(UNIT_TESTS) $(O)/listing

sanitized:
	$(MAKE) O=$(O)/sanitized WERROR=1 all unit \
		SANITIZE='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all'

check:
	$(MAKE) WERROR=1 all unit sanitized
	$(PYTEST) --build=$(O)
	$(PYTEST) --build=$(O)/sanitized

check-gcc: all
	scripts/check-gcc $(O) $(GCC_VERSIONS)

bench: all
	tests/bench/run $(O) $(SUITES)

clean:
	rm -rf $(O)

.PHONY: all unit sanitized check check-gcc bench clean
.DELETE_ON_ERROR:

-include $(wildcard $(O)/plugin/*/*.d $(O)/tests/*/*.d)
