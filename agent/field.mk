# SPDX-License-Identifier: GPL-2.0
# Builds the agent of FIELD_ONLY=1, from objects of its own in $O/field. agent.mk includes this.

field_commands := main cmd measure_options progress record stat collect mark status doctor export_recording
field_features := $(filter unpack,$(features))
not_in_field := $(foreach folder,cmd query view page exchange,agent/$(folder)/%) \
	$(call sources_of,$(filter-out $(field_features),$(all_features)))
field_views := incident_table incident_text
field_queries := boot_order day_finder selection selection_reader sort_key time_spec wildcard
field_sources := $(field_commands:%=agent/cmd/%.c) $(field_views:%=agent/view/%.c) \
	$(field_queries:%=agent/query/%.c) $(wildcard agent/exchange/excerpt*.c) \
	$(filter-out $(not_in_field),$(agent_sources))
field_objects := $(field_sources:%.c=$O/field/%.o) $O/field/events.o $O/field/help.o

# Those of the flags in $1 with which this toolchain links a program, and says nothing.
accepted = $(foreach flag,$1,$(if $(shell mkdir -p $O/field; echo 'int main(void) { return 0; }' | \
	$(link) $(flag) -xc - -o $O/field/probe$$$$ 2>&1 || echo no; rm -f $O/field/probe$$$$),,$(flag)))
# once VARIABLE,FLAGS: asks the toolchain only when a recipe first needs the answer.
once = $(eval $1 := $$(call accepted,$2))$($1)

# On arm64 the tiny code model takes one instruction for an address instead of two. It reaches 1 MiB,
# which is too little if libraries are linked in, or if CFLAGS makes the code larger.
has_shared_zstd = $(filter /%,$(shell $(link) -print-file-name=libzstd.so))
may_be_large = $(static)$(filter -O% -fsanitize=% -static%,$(CFLAGS) $(LDFLAGS))
tiny_model = $(if $(may_be_large),,$(if $(has_shared_zstd),-mcmodel=tiny))
field_flags = $(if $(for_board),$(call once,field_flags,-flto -flto-partition=one -fomit-frame-pointer \
	-fno-align-functions -fno-align-jumps -fno-align-labels -fno-align-loops $(tiny_model) \
	-fno-schedule-insns2 -fno-if-conversion -fno-if-conversion2 -fno-forward-propagate -fno-partial-inlining \
	-fno-tree-tail-merge -fno-section-anchors -fno-ssa-phiopt --param=uninlined-function-insns=0))
# Even -Os gives up some size for speed in these ways. The loops that make unwind tables need that.
field_cold_flags = $(if $(for_board),$(call once,field_cold_flags,-fno-move-loop-invariants -fno-tree-loop-im \
	-fno-tree-dominator-opts -fno-thread-jumps -fno-shrink-wrap -fno-caller-saves -fno-guess-branch-probability \
	-fno-reorder-blocks -fno-tree-loop-optimize -fno-ivopts))
field_file_flags = $(if $(filter agent/unwind/% $(hot_sources:%=agent/%.c),$<),,$(field_cold_flags))

$O/field/%.o: cppflags += -DFIELD_ONLY -DUNWIND_INLINE=inline
$O/field/%.o: optimize += $(field_flags) $(field_file_flags)

$O/field/%.o: %.c $O/compiler agent/field.mk | $O/checked
	$(call show,CC)
	@mkdir -p $(@D)
	$Q$(compile) -c -o $@ $<

# The cores of another architecture are left out, and so are the descriptions, which only 'list' shows.
triple = $(shell $(CC) $(CFLAGS) -dumpmachine)
foreign_patterns = $(if $(filter arm% aarch64%,$(triple)),,midr:) $(if $(filter powerpc% ppc%,$(triple)),,pvr:) \
	$(if $(filter aarch64%,$(triple)),armv7)
foreign_cores = $(dir $(shell grep -l $(foreign_patterns:%=-e '"%') events/*/core.json))

$O/field/events.c: agent/base/pack events/embed $(event_files) $(wildcard events/*/) $O/compiler agent/field.mk | $O/checked
	@mkdir -p $(@D)
	$Qevents/embed --no-descriptions $(filter-out $(addsuffix %,$(foreign_cores)),$(event_files)) >$@

$O/field/help.c: $(help_inputs) agent/field.mk | $O/checked
	@mkdir -p $(@D)
	$Qagent/cmd/help/embed $(filter $(field_commands:%=agent/cmd/help/%.txt),$(help_files)) \
		$(wildcard agent/cmd/help/field/*.txt) >$@

$O/field/events.o $O/field/help.o: %.o: %.c agent/field.mk
	$(call show,CC)
	$Q$(compile) -c -o $@ $<

$O/fieldprof-field: $(field_objects) $O/linker
	$(call show,LD)
	$Q$(link) $(optimize) $(field_flags) -ffp-contract=off $(CFLAGS) -o $@ $(field_objects) \
		$(call libraries_with,$(field_features))
