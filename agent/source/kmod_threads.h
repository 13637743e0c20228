/* SPDX-License-Identifier: GPL-2.0 */
/* source/kmod_threads.h: asks the module where threads are waiting. */
#ifndef SOURCE_KMOD_THREADS_H
#define SOURCE_KMOD_THREADS_H

#include "source/genl.h"
#include "source/source.h"

#define KMOD_THREAD_REPLY_BYTES \
	(FIELDPROF_MAX_FOUND_STACK_BYTES + FIELDPROF_FOUND_EXTRA_BYTES + 64 /* of headers */)

/* Does source_ops.find_threads. Each reply is a batch of samples, for @take. */
int kmod_threads_find(struct genl *genl, const u32_vec *tids, bool stacks, genl_handler *take,
		      void *context, struct error *err);
/* Does source_ops.describe_thread. */
int kmod_threads_describe(struct genl *genl, u32 tid, bool stacks,
			  struct fieldprof_sample **record);

#endif
