// SPDX-License-Identifier: GPL-2.0
#include "record/stacks.h"

/* Recordings store these. */
static const char *const reasons[] = {
	[WALK_NO_RULE] = "rule",    [WALK_NO_FILE] = "file",   [WALK_NO_CODE] = "jit",
	[WALK_BAD_STACK] = "stack", [WALK_TOO_DEEP] = "depth", [WALK_OWN] = "self",
	[WALK_PAST_COPY] = "copy",
};

static u32 truncated_stack(struct dict *dict, u32 binary, enum walk_end end)
{
	struct frame frame = { FRAME_TRUNCATED, binary, dict_add_string(dict, reasons[end]), 0, 0 };

	return dict_add_stack(dict, ID_NONE, table_add(&dict->tables[DICT_FRAME], &frame));
}

static u32 user_stack(const struct stacker *stacker, const struct fieldprof_sample *sample,
		      const struct sections *sections, struct span *span)
{
	const struct walk *walk =
		walker_walk(stacker->walker, sample, sections->user, sections->stack, span);
	u32 stack = ID_NONE;

	if (walk->end != WALK_WHOLE)
		stack = truncated_stack(
			stacker->dict,
			framer_binary(stacker->framer, sample->pid, walk->stopped_in), walk->end);
	for (size_t i = walk->depth; i--;) {
		const struct walk_step *step = &walk->steps[i];

		stack = framer_user_stack(stacker->framer, stack, sample->pid, step->mapping,
					  step->address);
	}
	return stack;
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
	u64 caller = framer_kernel_function(framer, *link - 2);

	if (!caller || caller == framer_kernel_function(framer, callee))
		return -1;
	return link + 1 < end && caller == framer_kernel_function(framer, link[1] - 2);
}

/* The innermost first, from the sample's own address on. Returns their number. */
static size_t kernel_addresses(struct framer *framer, u64 ip, const struct fieldprof_frames *frames,
			       u64 *addresses)
{
	const __u64 *at = frames->at,
		    *end = at + MIN(frames_count(frames), FIELDPROF_MAX_KERNEL_FRAMES);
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
		addresses[count++] = (*at & ~1ULL) - 1;
		at += covered;
	}
	/* Entry code may set a return address by hand, to the start of another function. */
	if (count > 1 && framer_kernel_function(framer, addresses[count - 1]) !=
				 framer_kernel_function(framer, addresses[count - 1] + 1))
		addresses[count - 1]++;
	return count;
}

u32 stack_of_sample(const struct stacker *stacker, const struct fieldprof_sample *sample,
		    const struct sections *sections, struct span *span)
{
	u64 addresses[FIELDPROF_MAX_KERNEL_FRAMES + 1] = { sample->ip };
	struct framer *framer = stacker->framer;
	u32 stack = ID_NONE;
	bool is_own = stacker->own_pid && sample->pid == stacker->own_pid;
	size_t count = 1;

	/* Frames beyond a gap would pass for its callers. */
	if (sections->kernel && frames_count(sections->kernel) + 4 > FIELDPROF_MAX_KERNEL_FRAMES)
		stack = truncated_stack(
			stacker->dict,
			dict_frame(stacker->dict,
				   framer_kernel(framer, sample->ip, sample->time_ns, span))
				.binary,
			WALK_TOO_DEEP);
	else if (is_own)
		stack = truncated_stack(stacker->dict,
					dict_add_binary(stacker->dict, "fieldprof", ""), WALK_OWN);
	else if (sections->user || sections->stack)
		stack = user_stack(stacker, sample, sections, span);

	if (sample->context == FIELDPROF_CONTEXT_USER) {
		struct mapping *mapping;

		if (stack && !is_own)
			return stack;
		mapping = tracker_mapping(stacker->tracker, sample->pid, sample->ip,
					  sample->time_ns, span);
		return framer_user_stack(framer, stack, sample->pid, mapping, sample->ip);
	}
	if (sections->kernel)
		count = kernel_addresses(framer, sample->ip, sections->kernel, addresses);
	while (count--)
		stack = dict_add_stack(stacker->dict, stack,
				       framer_kernel(framer, addresses[count], sample->time_ns,
						     span));
	return stack;
}
