/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/map_rules.h: turns the frames in a map into a table's rules. */
#ifndef UNWIND_MAP_RULES_H
#define UNWIND_MAP_RULES_H

#include "unwind/code_map.h"
#include "unwind/table_builder.h"

/* Zero it, and set @map, and the positions @at and @end. */
struct map_rules {
	const struct code_map *map;
	u32 at;
	u32 end;
	/* Of the function at @at. */
	u32 function_end;
	struct function_traits traits;
	/* It spoils its callers, or was taken for more of the one before until a call of it turned up. */
	bool has_none;
	VEC(u16) numbers; /* of the rules, plus one, by frame and traits */
};

/* Adds the rules for some code at @rules->at, and moves that on. Returns the work that it took. */
u32 map_rules_add_some(struct map_rules *rules, struct table_builder *builder);
void map_rules_free(struct map_rules *rules);

#endif
