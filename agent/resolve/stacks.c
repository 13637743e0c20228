// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/copy_walk.h"
#include "resolve/stacks.h"

/* Recordings store these. */
static const char *const reasons[] = {
	[FIELDPROF_WALK_GOES_ON] = "copy",
	[FIELDPROF_WALK_NO_RULE] = "rule",
	[FIELDPROF_WALK_NO_FILE] = "file",
	[FIELDPROF_WALK_GENERATED] = "jit",
	[FIELDPROF_WALK_BAD_STACK] = "stack",
	[FIELDPROF_WALK_TOO_DEEP] = "depth",
	[WALK_PAST_COPY] = "copy",
	[WALK_NO_TABLE] = "table",
	[WALK_OWN] = "self",
};

static u32 truncated_stack(struct dict *dict, u32 binary, unsigned int end)
{
	struct frame frame = { FRAME_TRUNCATED, binary, dict_add_string(dict, reasons[end]), 0, 0 };

	return dict_add_stack(dict, ID_NONE, table_add(&dict->tables[DICT_FRAME], &frame));
}

/* A source cannot tell a part that has no rules from a file that could not be read. */
static unsigned int true_end(struct framer *framer, unsigned int end, u64 stop)
{
	if (end != FIELDPROF_WALK_NO_RULE || !(stop & FIELDPROF_FRAME_IN_FILE))
		return end;
	return files_find(framer->files, fieldprof_frame_file(stop))->image ?
		       end :
		       FIELDPROF_WALK_NO_FILE;
}

static u32 stack_of_walk(struct framer *framer, const __u64 *frames, size_t depth, unsigned int end,
			 u64 stop)
{
	u32 stack = ID_NONE, binary;

	if (end != FIELDPROF_WALK_WHOLE) {
		binary = framer_user_binary(framer, stop);
		if (!binary)
			return ID_NONE;
		stack = truncated_stack(framer->dict, binary, true_end(framer, end, stop));
	}
	return stack_of_frames(framer, stack, frames, depth);
}

static u32 user_stack(struct framer *framer, const struct sections *sections)
{
	const struct fieldprof_frames *user = sections->user;
	unsigned int end = user ? user->end : FIELDPROF_WALK_GOES_ON;
	size_t depth = user ? frames_count(user) - (end != FIELDPROF_WALK_WHOLE) : 0;
	u64 stop = user && end != FIELDPROF_WALK_WHOLE ? user->at[depth] : 0;
	struct copy_walk walk;

	if (user && !sections->stack)
		return stack_of_walk(framer, user->at, depth, end, stop);

	if (depth)
		memcpy(walk.frames, user->at, depth * sizeof(*walk.frames));
	walk.depth = depth;
	walk.stop = stop;
	walk.source_lacks_table = end == FIELDPROF_WALK_GOES_ON;
	copy_walk_run(&walk, framer->files, sections->stack, sections->mappings);
	if (walk.pending && framer->patience == WAITS_FOR_ALL) {
		framer->pending = walk.pending;
		return ID_NONE;
	}
	return stack_of_walk(framer, walk.frames, walk.depth, walk.end, walk.stop);
}

/* Equal for two addresses in one function; ID_NONE if that is not known. */
static u32 kernel_function(struct framer *framer, u64 address)
{
	u32 frame = framer_kernel_frame(framer, address);

	return dict_frame(framer->dict, frame).name;
}

/* The last byte of the call, which on ARM may have been made in Thumb code. */
static u64 call_before(u64 return_address)
{
	return (return_address & ~1ULL) - 1;
}

/*
 * The link register holds the caller in a leaf function or a prologue. Once a function has made a
 * call, it points back into that function. If the stack's next address lies in the same caller,
 * it is the same one or, on PowerPC, what an earlier callee left there.
 *
 * Returns how many of the entries after @link it stands for, or -1 if it is stale.
 */
static int judge_link(struct framer *framer, u64 callee, const __u64 *link, const __u64 *end)
{
	u32 caller = kernel_function(framer, call_before(*link));

	if (!caller || caller == kernel_function(framer, callee))
		return -1;
	return link + 1 < end && caller == kernel_function(framer, call_before(link[1]));
}

/* The innermost first, from the sample's own address on. Returns their number. */
static size_t kernel_addresses(struct framer *framer, u64 ip, const struct fieldprof_frames *frames,
			       u64 *addresses)
{
	const __u64 *at = frames->at, *end = at + frames_count(frames);
	size_t count = 0;

	for (addresses[count++] = ip; at < end; at++) {
		int covered = 0;

		if (*at == FIELDPROF_FRAME_INTERRUPTED && at + 1 < end) {
			addresses[count++] = *++at;
			continue;
		}
		if (*at == FIELDPROF_FRAME_LINK)
			covered = ++at < end ? judge_link(framer, addresses[count - 1], at, end) :
					       -1;
		if (covered < 0)
			continue;
		addresses[count++] = call_before(*at);
		at += covered;
	}
	/* Entry code may set a return address by hand, to the start of another function. */
	if (count > 1 && kernel_function(framer, addresses[count - 1]) !=
				 kernel_function(framer, addresses[count - 1] + 1))
		addresses[count - 1]++;
	return count;
}

static u32 add_kernel_stack(struct framer *framer, u32 stack, const struct fieldprof_sample *sample,
			    const struct fieldprof_frames *frames)
{
	u64 addresses[FIELDPROF_MAX_KERNEL_FRAMES + 1];
	size_t count;

	if (!frames)
		return framer_kernel_call(framer, stack, sample->ip);
	for (count = kernel_addresses(framer, sample->ip, frames, addresses); count--;)
		stack = framer_kernel_call(framer, stack, addresses[count]);
	return stack;
}

u32 stack_of_sample(struct framer *framer, const struct fieldprof_sample *sample,
		    const struct sections *sections, bool is_own)
{
	bool in_kernel = sample->context != FIELDPROF_CONTEXT_USER;
	struct dict *dict = framer->dict;
	u32 stack = ID_NONE;

	if (in_kernel)
		framer_begin_kernel(framer, sample->time_ns);
	if (in_kernel && sections->kernel && sections->kernel->end != FIELDPROF_WALK_WHOLE) {
		/* Frames beyond a gap would pass for its callers. */
		u32 frame = framer_kernel_frame(framer, sample->ip);

		stack = truncated_stack(dict, dict_frame(dict, frame).binary,
					sections->kernel->end);
	} else if (is_own) {
		stack = truncated_stack(dict, dict_add_binary(dict, "fieldprof", ""), WALK_OWN);
	} else if (sections->user || sections->stack) {
		stack = user_stack(framer, sections);
		if (!stack || !in_kernel)
			return stack;
	}
	return in_kernel ? add_kernel_stack(framer, stack, sample, sections->kernel) :
			   framer_user_call(framer, stack, sample->ip);
}
