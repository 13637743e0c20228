// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm64_far_targets.h"

#define INSN_BYTES 4
#define MAX_LEAD_INSNS 16
#define BYTES_PER_WORK 64

static bool is_branch(u32 word)
{
	return word >> 26 == 0x05;
}

/* stp x29, x30, [sp, #N] */
static bool saves_lr(u32 word)
{
	return (word & 0xff407fff) == 0xa9007bfd;
}

/* No function makes a call before it has touched sp or branched. */
static bool is_cold_part(const struct code_map *map, u32 at)
{
	struct decoder decoder = { .window = &map->window };
	struct insn insn;

	for (u32 i = 0; i < MAX_LEAD_INSNS; i++, at += INSN_BYTES) {
		insn_decode(map->set, &decoder, at, &insn);
		if (insn.control != INSN_NEXT || insn_written(&insn) & BIT(map->set->sp))
			return insn.control == INSN_CALL;
	}
	return false;
}

static void mark_target(struct far_targets *scan, struct code_map *map, u32 at)
{
	u32 *cell = code_map_cell(map, at);

	if (!scan->cold_end && !(*cell & (CELL_FAR_TARGET | CELL_CALLED)) && is_cold_part(map, at))
		scan->cold_end = scan->prologues[0];
	*cell |= CELL_FAR_TARGET;
}

bool far_targets_mark(struct far_targets *scan, struct code_map *map, int *budget)
{
	u32 start = scan->at;
	u32 end = MIN(map->window.len & -INSN_BYTES, start + (u64)*budget * BYTES_PER_WORK);

	for (u32 at = start; at < end; at += INSN_BYTES) {
		u32 word = window_word(&map->window, at);

		if (saves_lr(word)) {
			scan->prologues[1] = scan->prologues[0];
			scan->prologues[0] = at;
		} else if (is_branch(word)) {
			u32 target = at + INSN_BYTES * sign_extend(word & 0x3ffffff, 26);

			if (target < scan->prologues[1])
				mark_target(scan, map, target);
		}
	}
	scan->at = end;
	*budget -= (end - start) / BYTES_PER_WORK;
	return end + INSN_BYTES <= map->window.len;
}
