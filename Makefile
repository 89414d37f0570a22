# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0

# Where the build goes.
O ?= build
ifneq ($(words $(O)),1)
$(error O must be a path without spaces, as make cannot handle them; a relative one will do)
endif

# Where it is installed, below DESTDIR. Nothing that is built depends on these.
PREFIX ?= /usr/local
prefix ?= $(PREFIX)
exec_prefix ?= $(prefix)
bindir ?= $(exec_prefix)/bin
libdir ?= $(exec_prefix)/lib
libexecdir ?= $(exec_prefix)/libexec
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/perf-profgen
completiondir ?= $(datadir)/bash-completion/completions
# Empty: what `perf --exec-path` prints if that is below prefix, else libdir/perf-profgen.
perfexecdir ?=
PLACES := DESTDIR prefix bindir libdir libexecdir datadir mandir docdir completiondir perfexecdir

# With the prefix map, the result is the same in any folder.
CFLAGS ?= -O2 -g -ffile-prefix-map="$$PWD"=.
# Some perfs export an older copy of libtraceevent, which would override a shared one.
TRACEEVENT_LIBS ?= -l:libtraceevent.a
PYTEST ?= pytest
# How many tests, or compilers of perf, run at once.
JOBS ?= $(shell nproc)
GCC_VERSIONS ?= 11 13 15 16
LINUX_SOURCE ?= /usr/src/linux-source-6.12.tar.xz
SYSTEMS ?= debian13 backports arm64
FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
# Our own checks build with WERROR=1; a newer compiler's warnings should not stop anyone else.
WERROR ?= 0

# libiberty's headers have a folder of their own in Debian, and none in Fedora.
ALL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFGEN_VERSION='"$(VERSION)"' -Iinclude \
	-idirafter /usr/include/libiberty $(CPPFLAGS)
WARNINGS := -Wall -Wextra -Wmissing-prototypes $(if $(filter 1,$(WERROR)),-Werror)
ALL_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(CFLAGS) $(SANITIZE)
LIBS := -ldw -lelf -lZydis -ldeflate -llzma -lmd -lpcre2-8 -liberty $(TRACEEVENT_LIBS) -ldl -lm $(LDLIBS)

# A package runs a make of its own, which must not inherit our variables.
AFRESH := env -u MAKEFLAGS -u MAKELEVEL -u O

objects = $(patsubst %.c,$(O)/%.o,$(sort $(wildcard $(1))))
PERF_OBJECTS := $(call objects,plugin/perf/*.c)
RECORD_OBJECTS := $(call objects,plugin/record/*.c plugin/record/run_ahead/*.c plugin/runner/*.c)
DRIVER_OBJECTS := $(call objects,plugin/driver/*.c plugin/inputs/*.c) $(RECORD_OBJECTS)
COPY_OBJECTS := $(call objects,plugin/record/copy/*.c)
CORE_OBJECTS := $(filter-out $(PERF_OBJECTS) $(DRIVER_OBJECTS) $(COPY_OBJECTS), \
	$(call objects,plugin/*/*.c plugin/*/*/*.c))
CORE_OBJECTS += $(O)/viewer.o
UNIT_OBJECTS := $(call objects,tests/unit/*.c)
UNIT_TESTS := $(patsubst $(O)/tests/unit/%.o,$(O)/unit/%,$(UNIT_OBJECTS))
FUZZ_OBJECTS := $(call objects,tests/fuzz/*.c)
FUZZ_PROGRAMS := $(patsubst $(O)/tests/fuzz/%.o,$(O)/fuzzers/%,$(FUZZ_OBJECTS))
PRODUCTS := $(O)/profgen.so $(O)/profgen $(O)/perf-profgen.1
PRODUCTS += $(if $(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),$(O)/profgen-copy)
TARBALL := $(O)/perf-profgen-$(VERSION).tar.gz

all: $(PRODUCTS)

# perf closes the plugin before our exit handler runs, hence nodelete.
$(O)/profgen.so: $(PERF_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete,-z,defs,--exclude-libs,ALL -o $@ $^ $(LIBS)

$(O)/profgen: $(DRIVER_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# The registers and the address space of a copy are another program's, so it takes no CFLAGS: a
# stack protector, a sanitizer or a vector instruction would break it.
$(COPY_OBJECTS): ALL_CFLAGS := -std=gnu11 -fPIE -fvisibility=hidden $(WARNINGS) -O2 -g -ffreestanding \
	-ffile-prefix-map="$$PWD"=. -fno-stack-protector -mgeneral-regs-only -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE

$(O)/profgen-copy: $(COPY_OBJECTS)
	$(CC) -static-pie -nostdlib -Wl,-z,noexecstack,-z,relro,-z,now,--build-id -o $@ $^ -lgcc

$(UNIT_TESTS): $(O)/unit/%: $(O)/tests/unit/%.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/listing: $(O)/tests/tools/listing.o $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(O)/oracle: $(O)/tests/tools/oracle.o $(RECORD_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(FUZZ_PROGRAMS): $(O)/fuzzers/%: $(O)/tests/fuzz/%.o $(O)/plugin/inputs/merge_inputs.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

VIEWER := plugin/formats/view/viewer
VIEWER_PARTS := names cost recording selection search address graph controls details table source app
# $(call embed,NAME,FILES) prints an array with the text of the files.
embed = echo 'const char $(1)[] = {'; od -An -v -to1 $(2) | sed "s/[0-7]\{3\}/'\\\\&',/g"; echo '0 };'

$(O)/viewer.c: $(patsubst %,$(VIEWER)/%.js,$(VIEWER_PARTS)) $(VIEWER)/style.css Makefile
	@mkdir -p $(@D)
	{ $(call embed,viewer_script,$(filter %.js,$^)); \
		$(call embed,viewer_style,$(filter %.css,$^)); } >$@

# Debug info would name the build folder.
$(O)/viewer.o: $(O)/viewer.c
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -g0 -c -o $@ $<

$(O)/perf-profgen.1: scripts/manual.awk docs/options.md docs/perf-profgen.1.in Makefile
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f $(filter-out Makefile,$^) >$@

install: all
install uninstall:
	$(foreach name,$(PLACES),$(name)='$(subst ','\'',$($(name)))') scripts/install $@ $(O)

# The tracked files as they stand, dated by the last commit. An unpacked tarball has no git history,
# so it carries the list of those files in MANIFEST, which has that date.
ifeq ($(wildcard .git MANIFEST),MANIFEST)
LIST_SOURCES := cat MANIFEST
DATE_SOURCES := stat -c %Y MANIFEST
else
LIST_SOURCES := git -c core.quotePath=false ls-files --error-unmatch .
DATE_SOURCES := git log -1 --format=%ct
endif

dist:
	@mkdir -p $(O)/dist
	$(LIST_SOURCES) >$(O)/dist/MANIFEST
	sed -i '/^MANIFEST$$/d' $(O)/dist/MANIFEST
	tar -cf $(TARBALL) -I 'gzip -9n' --format=gnu --owner=0 --group=0 --numeric-owner \
		--mode=a=rX,u+w --mtime=@$${SOURCE_DATE_EPOCH:-$$($(DATE_SOURCES))} \
		--transform='s,^,perf-profgen-$(VERSION)/,S' -T $(O)/dist/MANIFEST -C $(O)/dist MANIFEST

deb: dist
	rm -rf $(O)/deb && mkdir -p $(O)/deb/source
	tar -xf $(TARBALL) -C $(O)/deb/source --strip-components=1
	cd $(O)/deb/source && cp -R packaging/debian . && $(AFRESH) dpkg-buildpackage --no-sign

rpm: dist
	$(AFRESH) rpmbuild -ba --define "_topdir $$(realpath $(O))/rpm" \
		--define "_sourcedir $$(realpath $(O))" $(RPMFLAGS) packaging/perf-profgen.spec

# The fuzzers are only compiled, so that they keep up with the code.
unit: $(UNIT_TESTS) $(O)/listing $(O)/oracle $(FUZZ_OBJECTS)

# ASan does not see a read of an unset variable, which is often 0 by luck. The pattern makes it show.
CHECKED := -O1 -fno-sanitize-recover=all -ftrivial-auto-var-init=pattern

sanitized:
	$(MAKE) O=$(O)/sanitized WERROR=1 all unit \
		SANITIZE='$(CHECKED) -fsanitize=address,undefined'

# These are slow, and what they test cannot be sanitized.
UNSANITIZED := --ignore=tests/install/test_packages.py --ignore=tests/recording/test_oracle.py \
	-k 'not killed_at_any_moment'

check:
	$(MAKE) -j$(JOBS) WERROR=1 all unit sanitized
	rm -rf build/cache/shared
	$(PYTEST) -n $(JOBS) --build=$(O)
	$(PYTEST) -n $(JOBS) --build=$(O)/sanitized -m uses_build $(UNSANITIZED)

check-quick:
	$(MAKE) -j$(JOBS) WERROR=1 all unit
	$(PYTEST) -n $(JOBS) --build=$(O) -m quick

check-threads:
	$(MAKE) O=$(O)/threads all SANITIZE='-O1 -fsanitize=thread'
	$(PYTEST) --build=$(O)/threads tests/fleet/test_threads.py tests/compilers/test_build_flags.py \
		tests/compilers/test_contexts.py tests/compilers/test_large_programs.py \
		tests/fleet/test_output_dir.py

check-release: all
	$(PYTEST) -n $(JOBS) --build=$(O) tests/project/check_last_release.py

check-gcc: all
	scripts/check-gcc $(O) $(GCC_VERSIONS)

check-systems:
	JOBS=$(JOBS) scripts/check-systems $(if $(filter 1,$(QUICK)),quick,all) $(SYSTEMS)

check-cluster: all
	$(PYTEST) --build=$(O) tests/systems/check_cluster.py

check-perf: all unit
	JOBS=$(JOBS) scripts/check-perf $(O) $(LINUX_SOURCE)

check-kernel: all
	PYTHONPATH=tests/bench $(PYTEST) --build=$(O) -s tests/systems/check_kernel.py

check-allocations: all
	ALLOCATIONS=all $(PYTEST) --build=$(O) -s tests/robustness/test_out_of_memory.py

fuzz: all
	$(MAKE) O=$(O)/fuzz CC=$(FUZZ_CC) $(FUZZERS:%=$(O)/fuzz/fuzzers/%) \
		SANITIZE='$(CHECKED) -fsanitize=fuzzer-no-link,address,undefined'
	tests/fuzz/run $(O) $(FUZZ_SECONDS) $(FUZZERS)

bench: all
	tests/bench/run $(O) $(SUITES)

# Any other folder may hold files that are not ours.
clean:
	$(if $(filter build build/%,$(O)),rm -rf $(O),rm -f $(PRODUCTS) $(UNIT_TESTS) $(O)/listing \
		$(O)/oracle $(O)/viewer.[co] $(O)/plugin/*/*.[od] $(O)/plugin/*/*/*.[od] $(O)/tests/*/*.[od])

.PHONY: all install uninstall dist deb rpm unit sanitized check check-quick check-gcc check-perf \
	check-release check-cluster check-systems check-threads check-allocations check-kernel \
	fuzz bench clean
.DELETE_ON_ERROR:

-include $(wildcard $(O)/plugin/*/*.d $(O)/plugin/*/*/*.d $(O)/tests/*/*.d)
