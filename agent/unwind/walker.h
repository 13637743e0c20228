/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/walker.h: turns a sample's user frames, registers and stack words into one stack. */
#ifndef UNWIND_WALKER_H
#define UNWIND_WALKER_H

#include "fieldprof_record.h"
#include "unwind/rulebook.h"

enum walk_end {
	WALK_WHOLE,
	WALK_NO_RULE,
	WALK_NO_FILE,
	WALK_NO_CODE, /* it is in no file, as a JIT's is */
	WALK_BAD_STACK,
	WALK_PAST_COPY, /* the next word is too far up the stack to have been copied */
	WALK_TOO_DEEP,
	WALK_OWN, /* the agent's stack, which would only make more work of the same kind */
};

struct walk_step {
	struct mapping *mapping; /* NULL if none is known, which only the first can be */
	u64 address; /* of the instruction that was interrupted, or inside the call */
};

struct walk {
	struct walk_step steps[FIELDPROF_MAX_USER_FRAMES]; /* the innermost first */
	size_t depth;
	enum walk_end end;
	struct mapping *stopped_in; /* may be NULL */
};

typedef VEC(struct fieldprof_rule) lesson_vec;

/* What the module has yet to be told. */
struct lessons {
	lesson_vec rules;
	bool forget; /* all earlier ones first */
};

/* The user frames that the module last sent from one CPU. */
struct trail {
	size_t len;
	u64 keys[FIELDPROF_MAX_USER_FRAMES]; /* the outermost first */
	u64 hashes[FIELDPROF_MAX_USER_FRAMES + 1]; /* of so many keys */
};

/* Two of a process's stacks meet in 64 bits too seldom to be worth comparing them. */
static inline u64 hash_frame(u64 hash, u64 address)
{
	return (hash << 31 | hash >> 33) * 0x9e3779b97f4a7c15ULL + address;
}

static inline size_t frames_count(const struct fieldprof_frames *frames)
{
	return (frames->section.bytes - sizeof(*frames)) / sizeof(*frames->at);
}

/* Every section of user frames must pass through here, in order. Fails on one that cannot follow. */
static inline bool trail_advance(struct trail *trail, const struct fieldprof_frames *frames)
{
	size_t count = frames_count(frames), len = frames->shared;

	if (len > trail->len || len + count > FIELDPROF_MAX_USER_FRAMES)
		return false;
	for (; count--; len++) {
		trail->keys[len] = frames->at[count];
		trail->hashes[len + 1] = hash_frame(trail->hashes[len], frames->at[count]);
	}
	trail->len = len;
	return true;
}

struct walker;

/* Borrows both. */
struct walker *walker_new(struct tracker *tracker, struct images *images);
void walker_free(struct walker *walker);

/*
 * Takes a sample's sections, either of which may be NULL. Narrows @span to the time in which the
 * same frames mean the same. The result lasts until the next call.
 */
const struct walk *walker_walk(struct walker *walker, const struct fieldprof_sample *sample,
			       const struct trail *trail, const struct fieldprof_stack *stack,
			       struct span *span);

/* Other code has taken the place of some in @pid, or in any process for 0, from @time_ns on. */
void walker_distrust(struct walker *walker, u32 pid, u64 time_ns);
/* The caller frees their rules. */
struct lessons walker_take_lessons(struct walker *walker);
/* The module has done the forgetting that those asked for, by @time_ns. */
void walker_forgotten(struct walker *walker, u64 time_ns);
/* No sample from before @time_ns is left. */
void walker_rest(struct walker *walker, u64 time_ns);

#endif
