// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "source/perf_chain.h"

/* Each run of the chain is a marker, the interrupted address, and its callers. */
size_t perf_chain_convert(enum perf_chain_kind kind, const u64 *chain, size_t len, u64 link,
			  struct fieldprof_frames *out)
{
	const u64 *end = chain + len, *first_caller = chain + 2, *in = first_caller;
	__u64 *at = out->at;

	if (len < 2)
		return 0;
	*at++ = FIELDPROF_FRAME_CHAIN;
	*at++ = kind;
	if (perf_chain_needs_link(kind)) {
		*at++ = FIELDPROF_FRAME_LINK;
		*at++ = link;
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
