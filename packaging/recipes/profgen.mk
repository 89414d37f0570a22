# SPDX-License-Identifier: GPL-2.0-only
# For GNU make. Set PROFILE and OBJECTS, and include this after your first rule.
# The objects can then be recorded, use PROFILE once it exists, and are built again when it changes.

# The options of `perf profgen flags`. Those here need clang.
PROFGEN_OPTIONS ?= --probes --thinlto
PROFGEN_COMPILER := $(if $(filter-out default,$(origin CC)),$(CC),$(if $(filter default,$(origin CXX)),$(CC),$(CXX)))
PROFGEN_FLAGS := $(shell perf-profgen flags --compiler='$(PROFGEN_COMPILER)' $(PROFGEN_OPTIONS) \
	$(wildcard $(PROFILE)))
ifeq ($(PROFGEN_FLAGS)$(filter clean,$(MAKECMDGOALS)),)
$(error perf-profgen gave no flags, for the reason above. For GCC, set PROFGEN_OPTIONS to nothing)
endif

override CFLAGS += $(PROFGEN_FLAGS)
override CXXFLAGS += $(PROFGEN_FLAGS)
override LDFLAGS += $(PROFGEN_FLAGS)

# By contents, as a profile that was copied here may be older than the objects.
PROFGEN_STAMP := .$(notdir $(PROFILE)).sum
$(OBJECTS): $(PROFGEN_STAMP)
$(PROFGEN_STAMP): profgen-always
	@sum=$$(cksum $(wildcard $(PROFILE)) </dev/null); \
		[ -f $@ ] && [ "$$sum" = "$$(cat $@)" ] || echo "$$sum" >$@

.PHONY: profgen-always
