# SPDX-License-Identifier: GPL-2.0
# 'make help' lists the targets.

VERSION := 0.1.0

# What to build for: this machine, a folder of boards/, or the toolchain given on the command line.
ifdef BOARD
ifeq ($(wildcard boards/$(BOARD)/board.conf),)
$(error There is no board '$(BOARD)' in boards/)
endif
include boards/$(BOARD)/board.conf
O ?= build/$(BOARD)
# These build what the cache lacks, so each runs only when it is first needed.
from_lab = $(eval $1 := $(or $(shell boards/lab/$2 $(BOARD)),$(error No $2 for $(BOARD))))$($1)
KERNEL_SRC = $(call from_lab,KERNEL_SRC,kernel)
SYSROOT = $(call from_lab,SYSROOT,sysroot)
with_module := $(filter-out %-builtin,linux-$(KERNEL))
other_kernel := $(addprefix /linux-,$(filter-out 6.1,$(KERNEL)))
else
O ?= build/$(if $(CROSS_COMPILE),$(notdir $(CROSS_COMPILE:-=)),host)
with_module := $(KERNEL_SRC)
endif

# One agent serves all of a board's kernels, and each has a module of its own.
module_dir := $O$(other_kernel)

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local

warnings := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes -Wformat-security -Wundef -Wvla -Wwrite-strings
cppflags := -std=gnu11 -Iagent -Ishared -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 \
	-DFIELDPROF_VERSION='"$(VERSION)"'
sysroot = $(addprefix --sysroot=,$(SYSROOT))
# Fused multiplies round differently, and a report must be the same on every machine.
compile = $(CC) $(sysroot) $(cppflags) $(warnings) -ffp-contract=off $(CPPFLAGS) $(CFLAGS) -MMD -MP
link = $(CC) $(sysroot) $(CFLAGS) $(LDFLAGS)
libraries := -lmnl -lzstd -ljansson -lm

# Optional features. Each is files that define feature_NAME, a header and some libraries. A build for
# this machine takes those whose header it finds; a cross build takes none unless it is told to.
all_features := dwarf demangle disassembly gzip http
dwarf := agent/symbol/dwarf.c agent/symbol/dwarf_scopes.c elfutils/debuginfod.h -ldw -lelf -ldebuginfod
demangle := agent/symbol/demangle.c libiberty/demangle.h -liberty
disassembly := agent/symbol/disassembly.c capstone/capstone.h -lcapstone
gzip := agent/exchange/gzip.c zlib.h -lz
http := agent/exchange/http.c curl/curl.h -lcurl
has_header = $(shell $(CC) $(CPPFLAGS) -E -include $1 -xc /dev/null >/dev/null 2>&1 && echo yes)
ifeq ($(origin FEATURES),undefined)
FEATURES := $(if $(CROSS_COMPILE),,$(foreach feature,$(all_features),\
	$(if $(and $(wildcard $(word 1,$($(feature)))),$(call has_header,$(filter %.h,$($(feature))))),$(feature))))
endif
libraries += $(foreach feature,$(FEATURES),-Wl,-u,feature_$(feature) $(filter -l%,$($(feature))))
left_out := $(foreach feature,$(filter-out $(FEATURES),$(all_features)),$(filter %.c,$($(feature))))

agent_sources := $(filter-out $(left_out),$(wildcard agent/*/*.c))
event_files := $(sort $(wildcard events/*/*.json))
library_objects := $(patsubst %.c,$O/%.o,$(filter-out agent/cmd/%,$(agent_sources))) $O/events.o
command_objects := $(patsubst %.c,$O/%.o,$(filter agent/cmd/%,$(agent_sources)))

ifneq ($V,1)
MAKEFLAGS += --no-print-directory
Q := @
endif
show = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  $1 $@')

.PHONY: all agent module install demo clean help FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: agent $(if $(with_module),module)
agent: $O/fieldprof
module: $(module_dir)/fieldprof.ko

$O/%.o: %.c
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(compile) -c -o $@ $<

$O/agent/report/page.o: $(wildcard agent/report/page/*)

$O/events.c: events/embed $(event_files) $(wildcard events/*/)
	@mkdir -p $(@D)
	$Qevents/embed $(event_files) >$@

$O/events.o: $O/events.c
	$(call show,CC)
	$Q$(compile) -c -o $@ $<

# Changes when a file comes or goes.
$O/objects: FORCE
	@mkdir -p $(@D)
	@echo '$(library_objects)' | cmp -s - $@ || echo '$(library_objects)' >$@

$O/libagent.a: $(library_objects) $O/objects
	$Qrm -f $@ && $(AR) rcs $@ $(library_objects)

$O/fieldprof: $(command_objects) $O/libagent.a
	$(call show,LD)
	$Q$(link) -o $@ $^ $(libraries)

# kbuild FOLDER: kbuild writes beside the sources, so it gets a tree of links to them.
define kbuild
@test -f '$(KERNEL_SRC)/Makefile' || { echo 'Set KERNEL_SRC to a built kernel tree.' >&2; exit 1; }
@mkdir -p $(module_dir)/$1 && cp -rsf '$(CURDIR)/$1/.' $(module_dir)/$1
@ln -sfn '$(CURDIR)/shared' $(module_dir)/shared
+$Q$(MAKE) -C '$(KERNEL_SRC)' M='$(abspath $(module_dir)/$1)' $(addprefix ARCH=,$(ARCH)) \
	CROSS_COMPILE=$(CROSS_COMPILE) O= $(KBUILD_OPTIONS) modules
endef

$(module_dir)/fieldprof.ko: FORCE
	$(call kbuild,kmod)
	$Qcmp -s $(@D)/kmod/fieldprof.ko $@ || cp $(@D)/kmod/fieldprof.ko $@

install: agent
	install -D $O/fieldprof $(DESTDIR)$(PREFIX)/bin/fieldprof

demo:
	@boards/demo $(or $(BOARD),qemu-arm64)

-include tests/tests.mk tests/fuzz/fuzz.mk

clean:
	rm -rf build

help:
	@echo 'make                  the agent for this machine: build/host/fieldprof'
	@echo 'make BOARD=qemu-arm   the agent and the module for a folder of boards/'
	@echo 'make CROSS_COMPILE=... ARCH=... KERNEL_SRC=... SYSROOT=...   for your own board'
	@echo 'make install          the agent, to $$DESTDIR$$PREFIX/bin'
	@echo 'These install the Debian packages that they need:'
	@echo 'make demo [BOARD=...] profile a program on an emulated board'
	@echo 'make test             unit, command-line and board tests; also test-host, test-BOARD'
	@echo 'make test-all         every test on every board, and other kernels; in parts with THOROUGH=1'
	@echo 'make bench            instructions per sample, memory, bytes stored and reports, beside perf'
	@echo 'make soak             half an hour of collecting under churn, on two boards; or SOAK_SECONDS'
	@echo 'make lint             layout, static analysis and strict warnings; make format mends layout'
	@echo 'After boards/setup fuzz:'
	@echo 'make fuzz             ten minutes, or FUZZ_SECONDS, for each parser; fuzz-short is what CI runs'

-include $(shell find $O -name '*.d' ! -name '.*' 2>/dev/null)
