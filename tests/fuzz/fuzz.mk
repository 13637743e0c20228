# SPDX-License-Identifier: GPL-2.0
# The libFuzzer targets; see docs/reference/safety.md. The top Makefile includes this.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

fuzz_out := build/fuzz
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
fuzz_flags := -O1 -gline-tables-only $(sanitizers)
# The depth of the stack depends on where it starts, which would make runs differ.
fuzz_coverage := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
fuzz_target := $(fuzz_out)/tests/fuzz/%_fuzz.o $(fuzz_out)/tests/fuzz/fuzz.o
fuzz_link = $(FUZZ_CC) $(fuzz_flags) -fsanitize=fuzzer -fuse-ld=lld -Wl,--wrap=file_open_regular \
	-o $@ $^ -lmnl -lzstd -ljansson -lm
# Without the optional features, whose parsers are other people's.
fuzz_sources := $(filter-out agent/cmd/% $(call sources_of,$(all_features)),\
	$(wildcard agent/*/*.c))
fuzz_objects := $(patsubst %.c,$(fuzz_out)/%.o,$(fuzz_sources)) $O/events.o
fuzz_programs := $(addprefix $(fuzz_out)/,$(FUZZERS))

# These link the agent as tests/run builds it. That has the sanitizers, and gives libFuzzer no
# coverage to steer by, which a short pass could make little of and would wait minutes to compile.
short_programs := $(addsuffix -short,$(fuzz_programs))
short_library := build/sanitized/libagent.a

# Each is a target triple and its options.
specimen_arm := armv7a-linux-gnueabihf -marm -funwind-tables
specimen_thumb := armv7a-linux-gnueabihf -mthumb -funwind-tables
specimen_arm64 := aarch64-linux-gnu -funwind-tables
specimen_powerpc := powerpc-linux-gnu -funwind-tables -msecure-plt
specimen_x86_64 := x86_64-linux-gnu
specimens := $(foreach machine,arm thumb arm64 powerpc x86_64,\
	$(addprefix $(fuzz_out)/specimens/$(machine),.so .bare .ko))
specimen_cc = $(FUZZ_CC) --target=$(specimen_$*) -O2 -fPIC -fno-ident
specimen_link := -shared -nostdlib -fuse-ld=lld -Wl,-z,max-page-size=16,-z,norelro

.PHONY: fuzz fuzz-short

fuzz: $(fuzz_programs) $(specimens)
	@tests/fuzz/run $(FUZZ_SECONDS) $(fuzz_programs)

fuzz-short: $(short_programs) $(specimens)
	@tests/fuzz/run short $(short_programs)

$(fuzz_out)/%.o: %.c
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(FUZZ_CC) $(cppflags) $(fuzz_flags) $(fuzz_coverage) -MMD -MP -c -o $@ $<

$(fuzz_out)/libagent.a: $(fuzz_objects)
	$Qrm -f $@ && $(AR) rcs $@ $^

ifneq ($O/libagent.a,$(short_library))
$(short_library): FORCE
	+$Q$(MAKE) O=$(@D) CFLAGS='-O1 -g $(sanitizers)' $@
endif

$(fuzz_programs): $(fuzz_out)/%: $(fuzz_target) $(fuzz_out)/libagent.a
	$(call show,LD)
	$Q$(fuzz_link)

$(short_programs): $(fuzz_out)/%-short: $(fuzz_target) $(short_library)
	$(call show,LD)
	$Q$(fuzz_link)

$(fuzz_out)/black_box $(fuzz_out)/black_box-short: $(fuzz_out)/tests/unit/support/box_writer.o

$(fuzz_out)/specimens/%.so: tests/fuzz/specimen.c
	@mkdir -p $(@D)
	$Q$(specimen_cc) $(specimen_link) -Wl,--build-id -o $@ $<

# No symbols, no build ID and no search table for .eh_frame.
$(fuzz_out)/specimens/%.bare: tests/fuzz/specimen.c
	@mkdir -p $(@D)
	$Q$(specimen_cc) $(specimen_link) -Wl,-s,--build-id=none,--no-eh-frame-hdr -o $@ $<

$(fuzz_out)/specimens/%.ko: tests/fuzz/specimen.c
	@mkdir -p $(@D)
	$Q$(specimen_cc) -r -nostdlib -fuse-ld=lld -Wl,--build-id -o $@ $<

-include $(wildcard $(fuzz_out)/*/*/*.d $(fuzz_out)/tests/unit/*/*.d)
