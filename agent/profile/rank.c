// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "profile/rank.h"

struct place {
	u32 binary;
	u32 name;
	u32 offset;
	u32 id;
};

struct call {
	u32 caller;
	u32 frame_rank;
	u32 id;
};

u32 *rank_frames(const struct dict *dict)
{
	static const struct sort_member order[] = { SORT_MEMBER(struct place, binary),
						    SORT_MEMBER(struct place, name),
						    SORT_MEMBER(struct place, offset) };
	u32 count = dict->tables[DICT_FRAME].len, *ranks = mem_zalloc(count, sizeof(*ranks));
	struct place *places = mem_zalloc(count, sizeof(*places));

	for (u32 id = 0; id < count; id++) {
		struct frame frame = dict_frame(dict, id);

		places[id] = (struct place){ frame.binary, frame.name, frame.offset_low, id };
	}
	sort_by_members(places, count, sizeof(*places), order, ARRAY_SIZE(order));
	for (u32 rank = 0; rank < count; rank++)
		ranks[places[rank].id] = rank;
	free(places);
	return ranks;
}

/* A stack is numbered after its caller, so one pass each way does in place of a walk. */
u32 *rank_stacks(const struct id_table *stacks, const u32 *frame_ranks, const struct id_table *rows)
{
	static const struct sort_member order[] = { SORT_MEMBER(struct call, caller),
						    SORT_MEMBER(struct call, frame_rank) };
	/* At first how many rows lie at or below a stack, and then the first of their ranks. */
	u32 *ranks = mem_zalloc(stacks->len, sizeof(*ranks)), next = 0;
	VEC(struct call) calls = {};

	for (u32 i = 0; i < rows->len; i++)
		ranks[rows_at(rows, i)->key.stack]++;
	for (u32 id = stacks->len; --id;) {
		const struct stack *stack = id_table_at(stacks, id);

		if (!ranks[id])
			continue;
		ranks[stack->caller] += ranks[id];
		vec_push(&calls,
			 (struct call){ stack->caller,
					frame_ranks ? frame_ranks[stack->frame] : stack->frame,
					id });
	}
	sort_by_members(calls.at, calls.len, sizeof(*calls.at), order, ARRAY_SIZE(order));

	ranks[ID_NONE] = 0;
	vec_for_each(call, &calls) {
		u32 below = ranks[call->id];

		if (call == calls.at || call->caller != call[-1].caller)
			next = ranks[call->caller];
		ranks[call->id] = next;
		next += below;
	}
	vec_free(&calls);
	return ranks;
}
