// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "source/perf_chain.h"

/*
 * Each run of the chain is a marker, the interrupted address, and its callers. @link is NULL unless
 * @in is the first caller of a run.
 */
static size_t convert(enum perf_chain_kind kind, const u64 *in, const u64 *end, const u64 *link,
		      struct fieldprof_frames *out)
{
	const u64 *first_caller = link ? in : NULL;
	__u64 *at = out->at;

	*at++ = FIELDPROF_FRAME_CHAIN;
	*at++ = kind;
	if (link && perf_chain_needs_link(kind)) {
		*at++ = FIELDPROF_FRAME_LINK;
		*at++ = *link;
	}
	for (; in < end &&
	       at + FIELDPROF_KERNEL_STEP_ENTRIES <= out->at + FIELDPROF_MAX_KERNEL_FRAMES;
	     in++) {
		if (*in == (u64)PERF_CONTEXT_KERNEL) {
			*at++ = FIELDPROF_FRAME_INTERRUPTED;
			first_caller = in + 2;
			continue;
		}
		/* PowerPC clears one of the two if it repeats the other, or is not in code. */
		if (kind == CHAIN_WITH_LINK && in == first_caller && *in &&
		    (in + 1 == end || in[1]))
			*at++ = FIELDPROF_FRAME_LINK_OR_SLOT;
		*at++ = *in;
	}
	*out = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_KERNEL_FRAMES, (u8 *)at - (u8 *)out },
		.end = in < end ? FIELDPROF_WALK_TOO_DEEP : FIELDPROF_WALK_WHOLE,
	};
	return out->section.bytes;
}

size_t perf_chain_convert(enum perf_chain_kind kind, const u64 *chain, size_t len, u64 link,
			  struct fieldprof_frames *out)
{
	return len < 2 ? 0 : convert(kind, chain + 2, chain + len, &link, out);
}

/*
 * The kernel makes up registers from the scheduler's frame and its return address, and no link
 * register. A walk by frame pointers so finds that address again. One by tables starts out of step.
 */
size_t perf_chain_convert_switch(enum perf_chain_kind kind, const u64 *chain, size_t len,
				 struct fieldprof_frames *out)
{
	size_t first = 2;

	if (len < 2)
		return 0;
	while (first < len && (!chain[first] || chain[first] == chain[1]))
		first++;
	if (kind == CHAIN_BY_TABLES && first == 2)
		first = len;
	return convert(kind, chain + first, chain + len, NULL, out);
}
