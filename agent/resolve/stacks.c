// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/stack_copy_walk.h"
#include "resolve/kernel_stack.h"
#include "resolve/stacks.h"
#include "resolve/user_state.h"
#include "track/jit.h"

/* Recordings store these. */
static const char *const reasons[] = {
	[FIELDPROF_WALK_GOES_ON] = "copy",
	[FIELDPROF_WALK_NO_RULE] = "rule",
	[FIELDPROF_WALK_NO_FILE] = "file",
	[FIELDPROF_WALK_GENERATED] = "jit",
	[FIELDPROF_WALK_BAD_STACK] = "stack",
	[FIELDPROF_WALK_TOO_DEEP] = "depth",
	[FIELDPROF_WALK_NO_FRAME] = "frameless",
	[WALK_PAST_COPY] = "copy",
	[WALK_AT_HOLE] = "hole",
	[WALK_OFF_SIGNAL_STACK] = "altstack",
	[WALK_NO_MAPPING] = "mapping",
	[WALK_NO_TIME] = "time",
	[WALK_NO_TABLE] = "table",
	[WALK_OWN] = "self",
	[WALK_NO_ROOM] = "room",
	[WALK_SWITCH] = "switch",
	[WALK_KERNEL] = "kernel",
	[WALK_KERNEL_CHAIN] = "chain",
};

static u32 add_mark(struct dict *dict, u32 caller, u32 binary, unsigned int end)
{
	struct frame frame = { FRAME_TRUNCATED, binary, dict_add_string(dict, reasons[end]), 0, 0 };

	return dict_add_stack(dict, caller, id_table_add(&dict->tables[DICT_FRAME], &frame));
}

/* A walk through user code, by the module or in a copy. */
struct user_walk {
	const __u64 *frames;
	size_t depth;
	unsigned int end;
	u64 stop;
	u64 doubtful_link;
};

static bool is_generated(u64 frame)
{
	return !(frame & FIELDPROF_FRAME_IN_FILE) && frame & FIELDPROF_FRAME_GENERATED;
}

static bool share_function(struct frame_interner *interner, u64 frame, u64 address)
{
	const struct fieldprof_task *task = interner->task;
	const char *name = jit_find(interner->jit, task->pid, task->started_ns,
				    frame & FIELDPROF_FRAME_ADDRESS);
	u32 first = name ? dict_add_string(interner->dict, name) : ID_NONE;

	name = first ? jit_find(interner->jit, task->pid, task->started_ns, address) : NULL;
	return name && !strcmp(name, dict_string(interner->dict, first));
}

static void end_in_generated(struct user_walk *walk, size_t index)
{
	walk->end = FIELDPROF_WALK_GENERATED;
	walk->stop = walk->frames[index];
	walk->depth = index + 1;
}

/* A step out of generated code rests on a convention. It is to blame if nonsense follows. */
static void drop_doubtful_frames(struct frame_interner *interner, struct user_walk *walk)
{
	if (walk->doubtful_link && walk->depth &&
	    !share_function(interner, walk->frames[0], walk->doubtful_link - 1))
		end_in_generated(walk, 0);
	for (size_t i = walk->depth; i-- && walk->end == FIELDPROF_WALK_BAD_STACK;)
		if (is_generated(walk->frames[i]))
			end_in_generated(walk, i);
}

/* A source has one end for several causes, and cannot tell whether a file could be read. */
static unsigned int true_end(struct frame_interner *interner, const struct user_walk *walk)
{
	bool is_in_file = walk->stop & FIELDPROF_FRAME_IN_FILE;

	if (walk->end == FIELDPROF_WALK_TOO_DEEP && walk->depth < FIELDPROF_MAX_USER_FRAMES)
		return WALK_NO_TIME;
	if (walk->end == FIELDPROF_WALK_NO_FILE && !is_in_file)
		return WALK_NO_MAPPING;
	if (walk->end == FIELDPROF_WALK_NO_RULE && is_in_file && files_tables(interner->files) &&
	    !files_find(interner->files, fieldprof_frame_file(walk->stop))->image)
		return FIELDPROF_WALK_NO_FILE;
	return walk->end;
}

static u32 stack_of_walk(struct frame_interner *interner, struct user_walk *walk)
{
	u32 stack = ID_NONE, binary;

	drop_doubtful_frames(interner, walk);
	if (walk->end != FIELDPROF_WALK_WHOLE) {
		binary = frame_interner_user_binary(interner, walk->stop);
		if (!binary)
			return ID_NONE;
		stack = add_mark(interner->dict, ID_NONE, binary, true_end(interner, walk));
	}
	return stack_of_frames(interner, stack, walk->frames, walk->depth);
}

/* What a copy from the module lacks, the module would have had but for its reason to make one. */
static unsigned int end_of_module_s_copy(unsigned int end, bool lacks_table)
{
	if (end == WALK_NO_MAPPING)
		return lacks_table ? WALK_NO_TABLE : WALK_NO_TIME;
	if (end == WALK_PAST_COPY || end == WALK_OFF_SIGNAL_STACK)
		return lacks_table ? WALK_PAST_COPY : WALK_NO_TIME;
	return end;
}

static u32 finish_in_copy(struct frame_interner *interner, const struct user_walk *begun,
			  const struct sections *sections)
{
	struct copy_walk walk;

	if (begun->depth)
		memcpy(walk.frames, begun->frames, begun->depth * sizeof(*walk.frames));
	walk.depth = begun->depth;
	walk.stop = begun->stop;
	walk.doubtful_link = begun->doubtful_link;
	walk.source_lacks_table = begun->end == FIELDPROF_WALK_GOES_ON;
	copy_walk_run(&walk, interner->files, sections->stack, sections->mappings);
	if (walk.pending && interner->wait_limit == WAITS_FOR_ALL) {
		interner->pending = walk.pending;
		return ID_NONE;
	}
	if (sections->user)
		walk.end = end_of_module_s_copy(walk.end, walk.source_lacks_table);
	return stack_of_walk(interner, &(struct user_walk){ walk.frames, walk.depth, walk.end,
							    walk.stop, walk.doubtful_link });
}

static u32 user_stack(struct frame_interner *interner, const struct sections *sections)
{
	const struct fieldprof_frames *user = sections->user;
	struct user_walk walk = { .end = user ? user->end : FIELDPROF_WALK_GOES_ON };

	if (user) {
		walk.frames = user->at;
		walk.depth = frames_count(user) - (walk.end != FIELDPROF_WALK_WHOLE);
		walk.stop = walk.end != FIELDPROF_WALK_WHOLE ? user->at[walk.depth] : 0;
		walk.doubtful_link = sections->link ? sections->link->address : 0;
	}
	if (sections->stack)
		return finish_in_copy(interner, &walk, sections);
	/* There was no room for a copy. A walk that stops at once still has the place of the sample. */
	if (user && walk.end == FIELDPROF_WALK_GOES_ON) {
		walk.end = WALK_NO_TABLE;
		walk.depth = MAX(walk.depth, 1);
	}
	return stack_of_walk(interner, &walk);
}

static unsigned int kernel_end(const struct kernel_stack *kernel,
			       const struct fieldprof_frames *frames)
{
	if (frames->end != FIELDPROF_WALK_TOO_DEEP)
		return kernel->chain == CHAIN_PLAIN ? WALK_KERNEL : WALK_KERNEL_CHAIN;
	return frames_count(frames) + FIELDPROF_KERNEL_STEP_ENTRIES > FIELDPROF_MAX_KERNEL_FRAMES ?
		       FIELDPROF_WALK_TOO_DEEP :
		       WALK_NO_TIME;
}

static bool ends_in_mark(const struct dict *dict, u32 stack)
{
	return stack && dict_is_mark(dict, dict_stack(dict, stack).frame);
}

static u32 kernel_binary_at(struct frame_interner *interner, u64 address)
{
	return dict_frame(interner->dict, frame_interner_kernel_frame(interner, address)).binary;
}

/*
 * The mark of a gap lies between the user's frames, which are true all the same, and the kernel's.
 */
static u32 add_kernel_stack(struct frame_interner *interner, u32 stack,
			    const struct fieldprof_sample *sample,
			    const struct fieldprof_frames *frames)
{
	struct kernel_stack kernel;

	kernel_stack_find(&kernel, interner, sample->ip, frames);
	if (kernel.has_gap && !ends_in_mark(interner->dict, stack))
		stack = add_mark(interner->dict, stack,
				 kernel_binary_at(interner, kernel.addresses[kernel.depth - 1]),
				 kernel_end(&kernel, frames));
	while (kernel.depth)
		stack = frame_interner_kernel_call(interner, stack,
						   kernel.addresses[--kernel.depth]);
	return stack;
}

/* Sets *@stack, which may stay ID_NONE. Returns false if it has to wait. */
static bool stack_below_kernel(struct frame_interner *interner,
			       const struct fieldprof_sample *sample,
			       const struct sections *sections, u32 *stack)
{
	enum user_state state = user_state_of(interner, sample, sections);
	struct dict *dict = interner->dict;

	if (state == USER_GONE)
		return true;
	*stack = state == USER_SOUND ?
			 user_stack(interner, sections) :
			 add_mark(dict, ID_NONE, kernel_binary_at(interner, sample->ip),
				  WALK_SWITCH);
	return *stack;
}

u32 stack_of_sample(struct frame_interner *interner, const struct fieldprof_sample *sample,
		    const struct sections *sections, bool is_own)
{
	bool in_kernel = sample->context != FIELDPROF_CONTEXT_USER;
	struct dict *dict = interner->dict;
	u32 stack = ID_NONE;

	if (in_kernel)
		frame_interner_begin_kernel(interner, sample->time_ns);
	if (sections->user || sections->stack) {
		if (!in_kernel)
			return user_stack(interner, sections);
		if (!stack_below_kernel(interner, sample, sections, &stack))
			return ID_NONE;
	} else if (sections->no_room) {
		u32 binary = in_kernel ? kernel_binary_at(interner, sample->ip) :
					 frame_interner_user_binary(interner, sample->ip);

		if (!binary)
			return ID_NONE;
		stack = add_mark(dict, ID_NONE, binary, WALK_NO_ROOM);
	} else if (is_own) {
		stack = add_mark(dict, ID_NONE, dict_add_binary(dict, "fieldprof", ""), WALK_OWN);
	}
	if (!in_kernel)
		return frame_interner_user_call(interner, stack, sample->ip);
	return sections->kernel ? add_kernel_stack(interner, stack, sample, sections->kernel) :
				  frame_interner_kernel_call(interner, stack, sample->ip);
}
