# SPDX-License-Identifier: GPL-2.0-only
# For GNU make and clang. Set PROFILE and OBJECTS, and include this after your first rule.
# The objects can then be recorded, use PROFILE once it exists, and are built again when it changes.

PROFGEN_USE := $(if $(wildcard $(PROFILE)),-fprofile-sample-use=$(PROFILE))
PROFGEN_FLAGS := -g -fno-omit-frame-pointer -fdebug-info-for-profiling \
	-funique-internal-linkage-names -fpseudo-probe-for-profiling -flto=thin $(PROFGEN_USE)

override CFLAGS += $(PROFGEN_FLAGS)
override CXXFLAGS += $(PROFGEN_FLAGS)
override LDFLAGS += $(PROFGEN_FLAGS) -fuse-ld=lld -Wl,--build-id

# By contents, as a profile that was copied here may be older than the objects.
PROFGEN_STAMP := .$(notdir $(PROFILE)).sum
$(OBJECTS): $(PROFGEN_STAMP)
$(PROFGEN_STAMP): profgen-always
	@sum=$$(cksum $(wildcard $(PROFILE)) </dev/null); \
		[ -f $@ ] && [ "$$sum" = "$$(cat $@)" ] || echo "$$sum" >$@

.PHONY: profgen-always
