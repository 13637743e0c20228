// SPDX-License-Identifier: GPL-2.0
#include "unwind/map_rules.h"

#define MAX_BYTES_AT_ONCE 4096
#define CELLS_PER_WORK 8
#define CELL_RULE (CELL_FRAME | CELL_UNSURE | CELL_IN_CLONE)
#define CELL_TRAITS (CELL_MOVES_SP | CELL_LOSES_FP | CELL_SPOILS_CALLERS)

static bool has_foreign_frame(const struct code_map *map, u32 cell)
{
	const struct frame_layout *frame = code_map_frame(map, cell);

	return cell & CELL_FRAME && !frame_is_bare(frame, map->set) && !frame->is_outermost;
}

static bool starts_function(u32 cell)
{
	return (cell & (CELL_FUNCTION | CELL_INSIDE)) == CELL_FUNCTION;
}

/* The frame depends on the thread, or on the flags. */
static u32 unsure_rule_number(const struct map_rules *rules, struct table_builder *builder,
			      u32 cell)
{
	const struct code_map *map = rules->map;
	const struct frame_layout *frame = code_map_frame(map, cell);
	struct fieldprof_rule rule = frame_rule(frame, map->set, rules->traits);

	if (rule.kind != FIELDPROF_RULE_CALLED || rule.base != FIELDPROF_SP)
		return NO_RULE;
	if (cell & CELL_IN_CLONE) {
		rule.kind = FIELDPROF_RULE_CLONING;
		rule.base = 0;
	} else if (frame->fork_condition) {
		rule.kind = FIELDPROF_RULE_CONDITIONAL;
		rule.base = FIELDPROF_ARM_FLAGS_ANCHOR;
		rule.condition = frame->fork_condition - INSN_FIRST_CONDITION;
		rule.lr = -frame->fork_sp;
	} else {
		return NO_RULE;
	}
	return table_builder_rule(builder, &rule);
}

static u32 rule_number(struct map_rules *rules, struct table_builder *builder, u32 cell)
{
	struct function_traits traits = rules->traits;
	const struct code_map *map = rules->map;
	struct fieldprof_rule rule;
	u16 *number;

	if (!(cell & CELL_FRAME) || rules->has_none)
		return NO_RULE;
	if (cell & CELL_UNSURE)
		return unsure_rule_number(rules, builder, cell);
	number = vec_reach(&rules->numbers,
			   4 * (cell & CELL_FRAME) + 2 * traits.moves_sp + traits.loses_fp);
	if (!*number) {
		rule = frame_rule(code_map_frame(map, cell), map->set, traits);
		*number = table_builder_rule(builder, &rule) + 1;
	}
	return *number - 1;
}

/* Where the flow of code is unknown, anything that reads as a call may be one. */
static void add_possible_call(const struct code_map *map, struct table_builder *builder, u32 at)
{
	const struct insn_set *set = map->set;
	struct fieldprof_rule rule;
	struct frame_layout frame;
	struct insn insn;

	for (u32 thumb = at % 4 != 0; thumb <= set->has_thumb; thumb++) {
		struct decoder decoder = { .window = &map->window };
		u64 end;

		insn_decode(set, &decoder, at | thumb, &insn);
		if (!insn_is_call(&insn))
			continue;
		end = map->window.address + at + insn.bytes;
		table_builder_add_return(builder, end);
		if (!set->has_back_chain || insn.control == INSN_CALL_HELPER)
			continue;
		/* The ABI settles the frame at any call. */
		frame_init_entry(&frame, set, false);
		set->helper_frame(&frame);
		rule = frame_rule(&frame, set, (struct function_traits){});
		table_builder_set(builder, end - 1, table_builder_rule(builder, &rule));
		table_builder_set(builder, end, NO_RULE);
	}
}

/* On arm64, _init() and _fini() begin with a nop, which passes for padding. It changes no frame. */
static bool is_leading_nop(const struct code_map *map, const u32 *cell, u32 at)
{
	return map->set == &insn_set_arm64 && starts_function(cell[1]) &&
	       map->set->padding_bytes(&map->window, at);
}

/* A thread in its last system call shows the address after that, which may be padding. */
static bool follows_exit(const struct code_map *map, const u32 *cell, u32 at)
{
	return at && !*cell && cell[-1] & CELL_FRAME &&
	       code_map_frame(map, cell[-1])->is_outermost && map->set->has_thumb &&
	       map->set->padding_bytes(&map->window, at);
}

static void trace_function(const struct map_rules *rules, traced_function_vec *functions)
{
	const struct code_map *map = rules->map;
	u32 first = *code_map_cell(map, rules->at), end = MIN(rules->function_end, rules->end);
	struct traced_function function = {
		.start = map->window.address + rules->at,
		.is_continued = !starts_function(first),
		.is_thumb = first & CELL_FRAME && code_map_frame(map, first)->is_thumb,
	};

	while (end > rules->at && !(*code_map_cell(map, end - 1) & CELL_FRAME))
		end -= BIT(map->shift);
	function.end = map->window.address + end;
	vec_push(functions, function);
}

static void open_function(struct map_rules *rules, struct table_builder *builder)
{
	const struct code_map *map = rules->map;
	const u32 *first = code_map_cell(map, rules->at), *start = first, *end = first;
	u32 all = 0;

	while (start > map->cells && !starts_function(*start))
		all |= *--start;
	do {
		all |= *end++;
		while (!(*end & (CELL_FUNCTION | CELL_TRAITS)))
			end++;
	} while (!starts_function(*end));
	rules->function_end = (end - map->cells) << map->shift;
	rules->traits = (struct function_traits){ all & CELL_MOVES_SP, all & CELL_LOSES_FP };
	rules->has_none = all & CELL_SPOILS_CALLERS ||
			  (*start & CELL_CALLED && has_foreign_frame(map, *start));
	if (start == first && starts_function(*first))
		table_builder_start_function(builder, map->window.address + rules->at);
	if (builder->traced)
		trace_function(rules, builder->traced);
}

u32 map_rules_add_some(struct map_rules *rules, struct table_builder *builder)
{
	const struct code_map *map = rules->map;
	const u32 *first = code_map_cell(map, rules->at), shift = map->shift, *end;
	u32 shown = U32_MAX, work = 1;

	if (rules->at >= rules->function_end)
		open_function(rules, builder);
	rules->at = MIN(MIN(rules->function_end, rules->end), rules->at + MAX_BYTES_AT_ONCE);
	end = code_map_cell(map, rules->at);
	for (const u32 *cell = first; cell < end; cell++) {
		u32 at;

		while (shown && (*cell & (CELL_RULE | CELL_ENDS_CALL | CELL_FUNCTION)) == shown)
			cell++;
		if (cell >= end)
			break;
		at = (cell - map->cells) << shift;
		if ((*cell & CELL_RULE) != shown) {
			shown = *cell & CELL_RULE;
			table_builder_set(builder,
					  map->window.address + at + follows_exit(map, cell, at),
					  rule_number(rules, builder, shown));
		}
		if (*cell & CELL_ENDS_CALL) {
			table_builder_add_return(builder, map->window.address + at + BIT(shift));
		} else if (!(*cell & (CELL_FRAME | CELL_DATA))) {
			add_possible_call(map, builder, at);
			if (is_leading_nop(map, cell, at))
				table_builder_set(builder, map->window.address + at,
						  rule_number(rules, builder, cell[1] & CELL_RULE));
			work++;
		}
	}
	if (map->set->add_longjmps)
		map->set->add_longjmps(&map->window, (first - map->cells) << shift, rules->at,
				       builder);
	return work + (end - first) / CELLS_PER_WORK;
}

void map_rules_free(struct map_rules *rules)
{
	vec_free(&rules->numbers);
}
