# SPDX-License-Identifier: GPL-2.0
# Builds the agent. The top Makefile includes this.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
STRIP ?= $(CROSS_COMPILE)strip
CFLAGS ?= -g

static := $(if $(filter-out 0,$(STATIC)),-static)
for_board := $(CROSS_COMPILE)$(static)$(if $(BOARD),,$(SYSROOT))

# A board's build is made small, but for the files where most of its time goes. CFLAGS has the last word.
optimize := $(if $(for_board),-Os -fno-asynchronous-unwind-tables -fno-unwind-tables,-O2)
hot_sources := $(addprefix base/,hash id_table sort) $(addprefix profile/,copy cpu_history dict trace wait_finder) \
	$(addprefix record/,sequencer thread_states window_sink) \
	$(addprefix resolve/,frame_interner resolver stacks task_interner usual_switches wait_stacks) \
	$(addprefix unwind/,arm_skim arm64_skim flow_run thumb2_decode) tables/table_file
# These are most of the collector's work. The field build prefers them small.
warm_sources := collect/slicer $(addprefix profile/,merge window) \
	$(addprefix format/,bytes dict_codec row_codec)
$(patsubst %,$O/agent/%.o,$(hot_sources) $(warm_sources)): optimize += -O2

warnings := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes -Wformat-security -Wundef -Wvla -Wwrite-strings
cppflags := -std=gnu11 -Iagent -Ishared -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 \
	-DFIELDPROF_VERSION='"$(VERSION)"'
sysroot = $(addprefix --sysroot=,$(SYSROOT))

# The workstation's pkg-config would name the workstation's libraries, so it may look only in the
# sysroot. One that the user names is taken to know where it is.
empty :=
sysroot_packages = $(wildcard $(addprefix $(SYSROOT)/usr/,lib/*/pkgconfig lib*/pkgconfig share/pkgconfig))
PKG_CONFIG ?= $(if $(SYSROOT),PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(subst $(empty) ,:,$(or $(sysroot_packages),$(SYSROOT))) pkg-config,$(CROSS_COMPILE)pkg-config)

# Each is a package, its header and its library.
needed := libmnl:libmnl/libmnl.h:mnl libzstd:zstd.h:zstd jansson:jansson.h:jansson
needed_part = $(foreach library,$(needed),$(word $1,$(subst :, ,$(library))))
ask_pkg_config = $(shell $(PKG_CONFIG) $(addprefix -,$(static)) $1 $(call needed_part,1) 2>/dev/null)
needed_cflags = $(eval needed_cflags := $$(call ask_pkg_config,--cflags))$(needed_cflags)
needed_libraries = $(or $(call ask_pkg_config,--libs),$(addprefix -l,$(call needed_part,3)))

# Optional features. Each is files that define feature_NAME, and the header and libraries that they
# need. A build for this machine takes those whose header it finds; a board's takes none.
all_features := dwarf demangle disassembly unpack pprof push html
dwarf := $(addprefix symbol/,dwarf.c dwarf_file.c dwarf_scopes.c line_program.c split_files.c split_unit.c) \
	elfutils/debuginfod.h -ldw -lelf -ldebuginfod
demangle := symbol/demangle.c libiberty/demangle.h -liberty
disassembly := symbol/disassembly.c capstone/capstone.h -lcapstone
unpack := symbol/unpack_file.c lzma.h zlib.h -llzma -lz
pprof := exchange/export_pprof.c exchange/gzip.c zlib.h -lz
push := cmd/push.c exchange/http.c exchange/pyroscope.c curl/curl.h zlib.h -lcurl
html := exchange/export_html.c
has_headers = $(shell $(CC) $(CPPFLAGS) -E $(addprefix -include ,$1) -xc /dev/null >/dev/null 2>&1 && echo yes)
ifeq ($(origin FEATURES),undefined)
FEATURES := $(if $(for_board),,$(foreach feature,$(all_features),\
	$(if $(call has_headers,$(filter %.h,$($(feature)))),$(feature))))
endif
ifneq ($(filter-out $(all_features),$(FEATURES)),)
$(error There is no feature '$(filter-out $(all_features),$(FEATURES))'. There are: $(all_features))
endif
features := $(sort $(FEATURES) $(if $(filter push,$(FEATURES)),pprof))
sources_of = $(addprefix agent/,$(filter %.c,$(foreach feature,$1,$($(feature)))))

# Fused multiplies round differently, and a report must be the same on every machine.
compile = $(CC) $(sysroot) $(cppflags) $(needed_cflags) $(warnings) $(optimize) -ffp-contract=off \
	-ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS) -MMD -MP
link = $(CC) $(sysroot) $(static) -Wl,--gc-sections $(CFLAGS) $(LDFLAGS)
libraries_with = $(foreach feature,$1,-Wl,-u,feature_$(feature) $(filter -l%,$($(feature)))) \
	$(needed_libraries) -lm
libraries = $(call libraries_with,$(features))

agent_sources := $(filter-out $(call sources_of,$(filter-out $(features),$(all_features))),\
	$(wildcard agent/*/*.c))
library_objects := $(patsubst %.c,$O/%.o,$(filter-out agent/cmd/%,$(agent_sources))) $O/events.o
command_objects := $(patsubst %.c,$O/%.o,$(filter agent/cmd/%,$(agent_sources))) $O/help.o
help_files := $(sort $(wildcard agent/cmd/help/*.txt))
help_inputs := agent/base/pack agent/cmd/help/embed $(help_files) $(wildcard agent/cmd/help/*/*.txt)
event_files := $(sort $(wildcard events/*/*.json))

.PHONY: agent
agent: $O/fieldprof

$O/compiler: FORCE
	$(call remember,$(CC) $(sysroot) $(static) $(CPPFLAGS) $(CFLAGS) $(if $(for_board),small) $(VERSION))

$O/linker: FORCE
	$(call remember,$(static) $(FIELD_ONLY) $(LDFLAGS) $(features) $(library_objects))

$O/checked: $O/compiler $O/linker
	$Qagent/check-libraries $(needed) -- $(link) $(CPPFLAGS) $(needed_cflags) \
		$(filter-out -l%,$(needed_libraries)) -o $@

$O/%.o: %.c $O/compiler | $O/checked
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(compile) -c -o $@ $<

$O/agent/page/page.o: $(wildcard agent/page/web/*)

$O/events.c: agent/base/pack events/embed $(event_files) $(wildcard events/*/) | $O/checked
	$Qevents/embed $(event_files) >$@

$O/help.c: $(help_inputs) | $O/checked
	$Qagent/cmd/help/embed $(help_files) >$@

$O/events.o $O/help.o: %.o: %.c $O/compiler
	$(call show,CC)
	$Q$(compile) -c -o $@ $<

$O/libagent.a: $(library_objects) $O/linker
	$Qrm -f $@ && $(AR) rcs $@ $(library_objects)

include agent/field.mk

ifeq ($(filter-out 0,$(FIELD_ONLY)),)
$O/fieldprof: $(command_objects) $O/libagent.a
	$(call show,LD)
	$Q$(link) -o $@ $(command_objects) $O/libagent.a $(libraries)
else
$O/fieldprof: $O/fieldprof-field $O/linker
	$Qcp $< $@
endif
