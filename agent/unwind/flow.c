// SPDX-License-Identifier: GPL-2.0
/*
 * Compiled code has one frame layout at each address, so any one path tells it, whatever the
 * branches on it would really do. The only false paths are those past a call that never returns.
 * Hence paths with the fewest calls go first, and one that runs on into another function ends as
 * soon as that uses lr, which no longer holds anything of the start.
 */
#include <string.h>

#include "unwind/flow_state.h"

#define MAX_STEPS 10000
#define MAX_PATHS 64
#define SEEN_BITS 11
#define SEEN_SIZE (1U << SEEN_BITS)

struct path {
	u64 address;
	u32 next_case; /* when it waits at a switch */
	u16 calls;
	u8 mode;
	u8 holds; /* a condition */
	bool follows_call;
	bool has_branched;
	bool sp_has_fallen, fp_has_moved; /* since it first branched */
	struct flow_state state;
};

struct search {
	const struct flow_query *query;
	int steps;
	bool is_incomplete;
	struct flow_result result;
	struct unwind_rule tail_rule;
	bool is_done;

	bool from_entry;
	bool past_calls;
	bool has_arrived;
	bool sp_varies;
	bool has_frame_pointer;
	struct flow_state arrival;

	u32 nr_seen;
	u32 seen[SEEN_SIZE];
	/* The first @nr_waiting are in use, and the last of those goes next. */
	int nr_waiting;
	u8 order[MAX_PATHS];
	struct path paths[MAX_PATHS];
};

static bool is_first_visit(struct search *search, const struct path *path)
{
	u32 key = ((u32)path->address ^ (u32)path->holds << 26) | 1U << 31;
	u32 slot = key * 0x9e3779b1U >> (32 - SEEN_BITS);

	for (; search->seen[slot]; slot = (slot + 1) % SEEN_SIZE)
		if (search->seen[slot] == key)
			return false;
	if (search->nr_seen == SEEN_SIZE / 4 * 3) {
		search->is_incomplete = true;
		return false;
	}
	search->nr_seen++;
	search->seen[slot] = key;
	return true;
}

static void postpone(struct search *search, const struct path *path)
{
	int place = search->nr_waiting;
	u8 spare;

	if (place == MAX_PATHS) {
		search->is_incomplete = true;
		return;
	}
	spare = search->order[search->nr_waiting++];
	for (; place && search->paths[search->order[place - 1]].calls < path->calls; place--)
		search->order[place] = search->order[place - 1];
	search->order[place] = spare;
	search->paths[spare] = *path;
}

static unsigned int frame_pointer(const struct flow_query *query)
{
	return query->prefers_fp2 ? query->machine->fp2 : query->machine->fp;
}

static void arrive(struct search *search, const struct path *path)
{
	int depth;

	search->has_arrived = true;
	search->arrival = path->state;
	/* A frame pointer is set in the prologue; what is set later is a pointer like any other. */
	search->has_frame_pointer =
		!path->fp_has_moved &&
		flow_state_depth(&path->state, frame_pointer(search->query), &depth);
	/* With one, another path may come here by way of alloca(). */
	search->is_done = !search->has_frame_pointer;
}

static void leave(struct search *search, const struct path *path, const struct flow_insn *insn)
{
	const struct flow_state *state = &path->state;
	struct unwind_rule rule = { .kind = RULE_UNKNOWN };

	if (insn->control != FLOW_TAIL_CALL)
		rule = flow_state_first_rule(state, insn->via);
	if (rule.kind == RULE_UNKNOWN && insn->control != FLOW_RETURN) {
		rule = flow_state_first_rule(state, state->machine->lr);
		/* An lr that was never saved proves nothing: this may be a jump within a frame. */
		if (insn->control == FLOW_JUMP && rule.pc.place == SLOT_SAME &&
		    !state->lr_is_saved) {
			search->tail_rule = rule;
			return;
		}
	}
	if (rule.kind == RULE_UNKNOWN)
		return;
	search->result.rule = rule;
	search->is_done = true;
}

/* The path is at something that neither a prologue nor an epilogue does. */
static void note_body(struct search *search, const struct path *path)
{
	const struct flow_state *state = &path->state;
	const struct flow_machine *machine = state->machine;

	if (!path->calls && !state->lr_is_saved && flow_state_is_same(state, machine->sp) &&
	    flow_state_is_same(state, machine->fp) && flow_state_is_same(state, machine->fp2))
		search->result.is_in_body = true;
}

/* Goes on behind a call. Returns whether the path does so at once. */
static bool pass_over(struct search *search, struct path *path)
{
	flow_state_call(&path->state);
	if (!search->past_calls)
		return false;
	path->calls++;
	path->holds = 0;
	path->follows_call = true;
	path->has_branched = true;
	if (!search->nr_waiting || search->nr_waiting == MAX_PATHS)
		return true;
	postpone(search, path);
	return false;
}

static bool call(struct search *search, struct path *path)
{
	if (!path->calls && !path->state.lr_is_saved)
		search->result.lr_is_spent = true;
	note_body(search, path);
	if (search->from_entry && !search->has_arrived && search->query->is_return &&
	    path->address == search->query->address) {
		flow_state_call(&path->state);
		arrive(search, path);
	}
	return pass_over(search, path);
}

static bool jump(struct search *search, struct path *path, u64 target)
{
	path->address = target;
	path->mode = 0;
	path->holds = 0;
	path->has_branched = true;
	return is_first_visit(search, path);
}

static bool find_case(const struct flow_query *query, u64 address, u32 index, u64 *target)
{
	return query->machine->switch_case &&
	       query->machine->switch_case(query->decoder, address, index, target);
}

static bool take_case(struct search *search, struct path *path)
{
	u64 target;

	if (!find_case(search->query, path->address, path->next_case, &target))
		return false;
	path->next_case++;
	postpone(search, path);
	path->next_case = 0;
	return jump(search, path, target);
}

/* What follows a computed goto has the same frame or is another function, just as after a call. */
static bool enter_switch(struct search *search, struct path *path, u64 address)
{
	u64 target;

	note_body(search, path);
	if (!find_case(search->query, address, 0, &target))
		return search->query->machine->is_data && pass_over(search, path);
	path->address = address;
	return take_case(search, path);
}

static u64 written_by(const struct flow_insn *insn)
{
	u64 registers = insn->clobbers;

	for (const struct flow_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind != FLOW_STORE && op->reg != FLOW_NONE)
			registers |= FLOW_BIT(op->reg);
	return registers;
}

/* Returns whether @path, which is already past @insn, is to execute it. */
static bool settle_condition(struct search *search, struct path *path, const struct flow_insn *insn)
{
	bool is_related = insn->condition != FLOW_SOMETIMES;

	if (is_related && (path->holds ^ insn->condition) < 2)
		return path->holds == insn->condition;
	if (insn->control == FLOW_NEXT) {
		u64 registers = written_by(insn);

		if (!(registers & FLOW_BIT(search->query->machine->sp))) {
			flow_state_forget(&path->state, registers);
			return false;
		}
	}
	/* After a plain branch the flags may change before they next matter. */
	is_related &= insn->control == FLOW_NEXT;
	path->holds = is_related ? insn->condition ^ 1 : 0;
	path->has_branched = true;
	if (search->nr_waiting == MAX_PATHS) /* it stays unseen, for a later path to take */
		search->is_incomplete = true;
	else if (is_first_visit(search, path))
		postpone(search, path);
	path->holds = is_related ? insn->condition : 0;
	return true;
}

static bool execute(struct search *search, struct path *path, const struct flow_insn *insn)
{
	unsigned int sp = search->query->machine->sp, fp = frame_pointer(search->query);
	int before, after;

	/* A push is no alloca(), but the start of a function after a call that never returns. */
	if (!search->from_entry || !path->has_branched || insn->nr_ops > 1)
		return flow_state_apply(&path->state, insn);
	flow_state_depth(&path->state, sp, &before);
	if (!flow_state_apply(&path->state, insn))
		return false;
	if (!flow_state_depth(&path->state, sp, &after) || after > before)
		path->sp_has_fallen = true;
	if (fp != FLOW_NONE && written_by(insn) & FLOW_BIT(fp))
		path->fp_has_moved = true;
	return true;
}

/* Returns whether the path goes on. */
static bool step(struct search *search, struct path *path)
{
	const struct flow_query *query = search->query;
	u64 address = path->address;
	struct flow_insn insn;

	if (path->next_case)
		return take_case(search, path);
	if (path->follows_call && query->machine->is_data &&
	    query->machine->is_data(query->decoder, address))
		return false;
	path->follows_call = false;
	if (search->from_entry && !search->has_arrived && !query->is_return &&
	    address == query->address)
		arrive(search, path);

	memset(&insn, 0, offsetof(struct flow_insn, ops));
	insn.mode = path->mode;
	query->machine->decode(query->decoder, address, &insn);
	path->address += insn.bytes;
	path->mode = insn.mode;
	if (!insn.condition)
		path->holds = 0;
	else if (!settle_condition(search, path, &insn))
		return true;
	if (insn.control == FLOW_STOP || !execute(search, path, &insn))
		return false;

	/* A path that has run on into the prologue of another function ends before this. */
	if (insn.control != FLOW_NEXT)
		search->sp_varies |= path->sp_has_fallen;

	switch (insn.control) {
	case FLOW_NEXT:
		return true;
	case FLOW_CALL:
		return call(search, path);
	case FLOW_BRANCH:
		return jump(search, path, insn.target);
	case FLOW_SWITCH:
		return enter_switch(search, path, address);
	default:
		if (!search->from_entry)
			leave(search, path, &insn);
		return false;
	}
}

static void run(struct search *search, struct path *path)
{
	for (int i = 0; i < MAX_PATHS; i++)
		search->order[i] = i;
	for (; !search->is_done; search->steps++) {
		if (search->steps == MAX_STEPS) {
			search->is_incomplete = true;
			return;
		}
		if (step(search, path))
			continue;
		if (!search->nr_waiting)
			return;
		*path = search->paths[search->order[--search->nr_waiting]];
	}
}

static void begin(struct search *search, const struct flow_query *query, struct path *path)
{
	memset(search, 0, offsetof(struct search, paths));
	search->query = query;
	memset(path, 0, offsetof(struct path, state));
	flow_state_init(&path->state, query->machine);
}

struct flow_result flow_to_return(const struct flow_query *query)
{
	struct search search;
	struct path path;

	begin(&search, query, &path);
	search.past_calls = true;
	path.address = query->address;
	path.mode = query->mode;
	if (query->is_return)
		call(&search, &path);
	run(&search, &path);
	if (!search.is_done && !search.is_incomplete && !search.result.lr_is_spent)
		search.result.rule = search.tail_rule;
	return search.result;
}

struct unwind_rule flow_from_entry(const struct flow_query *query, u64 entry, bool past_calls)
{
	static const struct unwind_rule no_rule;
	struct unwind_rule rule;
	struct search search;
	struct path path;

	begin(&search, query, &path);
	search.from_entry = true;
	search.past_calls = past_calls;
	path.address = entry;
	run(&search, &path);
	if (!search.has_arrived ||
	    (search.has_frame_pointer && !search.sp_varies && search.is_incomplete))
		return no_rule;
	rule = flow_state_last_rule(&search.arrival, search.sp_varies && search.has_frame_pointer,
				    query->prefers_fp2);
	return rule.base == UNWIND_SP || search.has_frame_pointer ? rule : no_rule;
}
