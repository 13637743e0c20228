// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_exidx.h"
#include "unwind/arm64_far_targets.h"
#include "unwind/gap_filler.h"
#include "unwind/insn_rules.h"
#include "unwind/map_rules.h"

/* For each place where an instruction could begin. Real code takes about 1. */
#define MAX_WORK_PER_CELL 12
#define MIN_WORK 4096
/* The symbols are not worth reading for a small gap in .eh_frame. */
#define MIN_BYTES_FOR_SYMBOLS 4096
#define SYMBOL_WORK 3
#define SYMBOLS_PER_WORK 8
#define UNITED_BYTES_PER_WORK 32

enum phase {
	MARK_SYMBOLS,
	MARK_FAR_TARGETS,
	MARK_BOUNDARIES,
	BACK_UP,
	FILL,
	UNITE,
	ADD_RULES,
	DONE
};

struct insn_rules {
	enum phase phase;
	struct code_map map;
	struct far_targets far_targets;
	struct gap_filler filler;
	struct map_rules output;
	struct exported_functions *exported;
	u32 next_boundary;
	u32 max_work;
	u32 body_frame; /* if the stretch is one function */
	u32 united_to;
};

struct insn_rules *insn_rules_new(const struct insn_set *set, struct code *code,
				  struct address_range wanted, struct address_range stretch,
				  struct address_range all_code,
				  struct exported_functions *exported)
{
	struct insn_rules *rules = mem_new(struct insn_rules);
	u64 start = wanted.start - MIN(wanted.start - stretch.start, INSN_MARGIN_BYTES);
	u64 end = wanted.end + MIN(stretch.end - wanted.end, INSN_MARGIN_BYTES);
	struct code_map *map = &rules->map;
	u32 unit = BIT(set->align_shift);

	/* Decoders take a position for aligned if its address is. */
	start = MIN(start + -start % 4, end);
	code_map_init(map, set, code, (struct address_range){ start, end });
	rules->output.map = map;
	rules->output.at = MIN(MAX(wanted.start, start) - start, map->window.len) & -unit;
	rules->output.end = MIN(MAX(wanted.end, start) - start, map->window.len) & -unit;
	rules->filler.trial = (struct flow_trial){
		.map = map,
		.code_start = all_code.start - start,
		.code_bytes = all_code.end - all_code.start,
		.window_is_cut = end != stretch.end,
	};
	/* On arm64 a function with landing pads has an FDE, unless all of those have been removed. */
	rules->filler.has_landing_pads =
		set->has_back_chain ||
		(!set->has_thumb && stretch.start == all_code.start && stretch.end == all_code.end);
	rules->filler.cursor = rules->output.at;
	rules->filler.is_lost = start - stretch.start >= 4;
	rules->max_work = MIN_WORK + MAX_WORK_PER_CELL * (map->window.len / unit);
	rules->exported = exported;
	if (set->has_thumb && start)
		rules->next_boundary = arm_exidx_count(code, start - 1);
	return rules;
}

void insn_rules_know_function(struct insn_rules *rules, const struct frame_layout *body)
{
	rules->body_frame = code_map_add_frame(&rules->map, body);
	rules->phase = BACK_UP;
	/* The function's start may lie before the window. */
	if (rules->filler.is_lost)
		return;
	*rules->map.cells |= CELL_FUNCTION | CELL_CALLED;
	rules->filler.cursor = 0;
}

/* Returns false if @address is not that of an instruction in the window. */
static bool position_of(const struct code_map *map, u64 address, u32 *at)
{
	*at = address - map->window.address;
	return address - map->window.address < map->window.len &&
	       (*at % 4 == 0 || (map->set->has_thumb && *at & INSN_THUMB));
}

static bool mark_symbols(struct insn_rules *rules, struct code *code, int *budget)
{
	struct exported_functions *exported = rules->exported;
	u32 at;

	if (!rules->map.set->has_thumb && rules->map.window.len < MIN_BYTES_FOR_SYMBOLS)
		return false;
	while (exported_functions_read(exported, code))
		if ((*budget -= SYMBOL_WORK) <= 0)
			return true;
	vec_for_each(offset, &exported->offsets)
		if (position_of(&rules->map, exported->wanted.start + *offset, &at))
			*code_map_cell(&rules->map, at) |=
				CELL_FUNCTION | CELL_CALLED |
				(at & INSN_THUMB ? CELL_CALLED_THUMB : 0);
	*budget -= exported->offsets.len / SYMBOLS_PER_WORK;
	return false;
}

static bool mark_boundaries(struct insn_rules *rules, struct code *code, int *budget)
{
	struct code_map *map = &rules->map;
	u32 address, at;

	for (; *budget > 0; *budget -= SYMBOL_WORK) {
		if (!map->set->has_thumb ||
		    !arm_exidx_start(code, rules->next_boundary++, &address) ||
		    !position_of(map, address | INSN_THUMB, &at) ||
		    *code_map_cell(map, at) & CELL_BOUNDARY) {
			if (code_elf(code)->entry && position_of(map, code_elf(code)->entry, &at))
				gap_filler_add_entry(&rules->filler, at);
			return false;
		}
		*code_map_cell(map, at) |= CELL_BOUNDARY;
	}
	return true;
}

static bool run_filler(struct insn_rules *rules, struct code *code, int *budget)
{
	struct gap_filler *filler = &rules->filler;
	u32 before = filler->trial.work, limit = before + *budget;
	bool has_more;

	filler->code = code;
	filler->cold_end = filler->trial.window_is_cut ? rules->far_targets.cold_end : 0;
	has_more = rules->phase == BACK_UP ? gap_filler_back_up(filler, limit) :
					     gap_filler_advance(filler, rules->output.end, limit);
	filler->code = NULL;
	*budget -= filler->trial.work - before;
	return has_more && filler->trial.work < rules->max_work;
}

/* What is left of a known function is its body: mostly landing pads, and what follows dead ends. */
static void add_to_body(struct insn_rules *rules, u32 at)
{
	struct flow_trial *trial = &rules->filler.trial;
	struct code_map *map = &rules->map;
	struct decoder decoder = { .window = &map->window };
	struct insn insn;

	if (trial->work < rules->max_work &&
	    flow_trial_run(trial, TRIAL_BODY, at, rules->body_frame)) {
		code_map_commit(map);
		return;
	}
	insn_decode(map->set, &decoder, at, &insn);
	if (insn_is_call(&insn))
		*code_map_cell(map, at) |= rules->body_frame | CELL_ENDS_CALL;
}

static bool unite_function(struct insn_rules *rules, int *budget)
{
	struct code_map *map = &rules->map;
	u32 start = rules->united_to, before = rules->filler.trial.work, at = start;

	if (!rules->body_frame)
		return false;
	for (; at < map->window.len && rules->filler.trial.work - before < (u32)*budget;
	     at += BIT(map->shift)) {
		u32 *cell = code_map_cell(map, at);

		if (at && !(*cell & (CELL_FRAME | CELL_DATA)))
			add_to_body(rules, at);
		/* No other function begins within this one. */
		*cell &= at ? ~CELL_FUNCTION : ~0U;
	}
	rules->united_to = at;
	*budget -= rules->filler.trial.work - before + (at - start) / UNITED_BYTES_PER_WORK;
	return at < map->window.len;
}

static void add_trampolines(const struct insn_rules *rules, struct table_builder *builder)
{
	const struct code_map *map = &rules->map;

	vec_for_each(trampoline, &rules->filler.trampolines) {
		/* A thread in the kernel shows the address after its system call. */
		bool owns_next = !(*code_map_cell(map, trampoline->end) & CELL_FRAME);

		table_builder_add_trampoline(builder, map->window.address + trampoline->start,
					     map->window.address + trampoline->end + owns_next,
					     trampoline->rule);
	}
}

static bool add_rules(struct insn_rules *rules, struct table_builder *builder, int *budget)
{
	struct map_rules *output = &rules->output;

	while (output->at < output->end) {
		if (*budget <= 0)
			return true;
		*budget -= map_rules_add_some(output, builder);
	}
	table_builder_set(builder, rules->map.window.address + output->end, NO_RULE);
	add_trampolines(rules, builder);
	return false;
}

static bool run_phase(struct insn_rules *rules, struct code *code, struct table_builder *builder,
		      int *budget)
{
	switch (rules->phase) {
	case MARK_SYMBOLS:
		return mark_symbols(rules, code, budget);
	case MARK_FAR_TARGETS:
		return rules->map.set == &insn_set_arm64 &&
		       far_targets_mark(&rules->far_targets, &rules->map, budget);
	case MARK_BOUNDARIES:
		return mark_boundaries(rules, code, budget);
	case UNITE:
		return unite_function(rules, budget);
	case ADD_RULES:
		return add_rules(rules, builder, budget);
	default:
		return run_filler(rules, code, budget);
	}
}

bool insn_rules_step(struct insn_rules *rules, struct code *code, struct table_builder *builder,
		     int *budget)
{
	while (rules->phase != DONE && *budget > 0)
		if (!run_phase(rules, code, builder, budget))
			rules->phase++;
	return rules->phase != DONE;
}

void insn_rules_free(struct insn_rules *rules)
{
	if (!rules)
		return;
	map_rules_free(&rules->output);
	gap_filler_free(&rules->filler);
	code_map_free(&rules->map);
	free(rules);
}
