/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/code_map.h: what has been found out about each place in a window of code.
 *
 * There is a cell for each place where an instruction could begin. Changes can be taken back until
 * they are committed.
 */
#ifndef UNWIND_CODE_MAP_H
#define UNWIND_CODE_MAP_H

#include "base/id_table.h"
#include "unwind/frame_state.h"

/* The number of the frame before the instruction here, or 0 if this is not known to be code. */
#define CELL_FRAME 0x3fffU
#define CELL_INSIDE BIT(14) /* the second half of an instruction */
#define CELL_ENDS_CALL BIT(15)
#define CELL_ENDS_JUMP BIT(16) /* one whose targets are not all known */
#define CELL_MOVES_SP BIT(17) /* these two are traits of the function around */
#define CELL_LOSES_FP BIT(18)
#define CELL_UNSURE BIT(19) /* the frame depends on flags, or on the thread */
#define CELL_OF_CODE (BIT(20) - 1)
#define CELL_DATA BIT(20)
#define CELL_TARGET BIT(21) /* of a branch */
#define CELL_FUNCTION BIT(22) /* one begins here */
#define CELL_CALLED BIT(23) /* and that is certain */
#define CELL_CALLED_THUMB BIT(24)
#define CELL_BOUNDARY BIT(25) /* of an entry in EXIDX, so probably of a function */
#define CELL_SPOILS_CALLERS BIT(26) /* the function around writes over the frames above it */
#define CELL_IN_CLONE BIT(27) /* unsure, but the frame is right for the parent */
#define CELL_FAR_TARGET BIT(28) /* of a branch that seems to come from another function */

/* Cells from @first up to @end became code or, if those are equal, one had @flipped changed. */
struct map_change {
	u32 first;
	u32 end;
	u32 flipped;
};

struct code_map {
	const struct insn_set *set;
	struct code_window window;
	u32 shift; /* from a position to its cell */
	u32 *cells; /* past the window a few more, which read as data and as a function's start */
	struct id_table frames;
	u32 entry_frames[2]; /* by INSN_THUMB */
	VEC(struct map_change) changes;
};

void code_map_init(struct code_map *map, const struct insn_set *set, struct code *code,
		   struct address_range range);
void code_map_free(struct code_map *map);

/* Returns the frame's number, or 0 if there are too many. It moves the other frames. */
u32 code_map_add_frame(struct code_map *map, const struct frame_layout *frame);

static inline const struct frame_layout *code_map_frame(const struct code_map *map, u32 cell)
{
	return (const struct frame_layout *)map->frames.entries + (cell & CELL_FRAME);
}

/* @at must lie in the window. */
static inline u32 *code_map_cell(const struct code_map *map, u32 at)
{
	return &map->cells[at >> map->shift];
}

static inline void code_map_log(struct code_map *map, struct map_change change)
{
	if (map->changes.len == map->changes.cap)
		vec_reserve(&map->changes, map->changes.len + 1);
	map->changes.at[map->changes.len++] = change;
}

/* Does nothing outside the window. */
static inline void code_map_mark(struct code_map *map, u32 at, u32 flags)
{
	u32 index = at >> map->shift;

	if (at >= map->window.len || !(flags &= ~map->cells[index]))
		return;
	map->cells[index] |= flags;
	code_map_log(map, (struct map_change){ index, index, flags });
}

/* Has the instruction at @at be unknown again. */
void code_map_reopen(struct code_map *map, u32 at);

/* Tells that the caller has made code of the cells from the position @start up to @end. */
static inline void code_map_note_code(struct code_map *map, u32 start, u32 end)
{
	code_map_log(map, (struct map_change){ start >> map->shift, end >> map->shift, 0 });
}

static inline void code_map_commit(struct code_map *map)
{
	map->changes.len = 0;
}

/* Takes back all changes but the first @kept. */
void code_map_undo_after(struct code_map *map, size_t kept);

static inline void code_map_undo(struct code_map *map)
{
	code_map_undo_after(map, 0);
}

#endif
