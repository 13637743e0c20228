// SPDX-License-Identifier: GPL-2.0
#include "source/kmod_threads.h"

/* A reply needs memory in one piece. The kernel tries much harder to find up to 32 KiB. */
#define SMALL_STACK_BYTES (8U << 10)

static void begin(struct genl *genl, u32 tid, u32 stack_bytes)
{
	struct nlmsghdr *request = genl_begin(genl, FIELDPROF_CMD_FIND);

	mnl_attr_put_u32(request, FIELDPROF_A_TID, tid);
	if (stack_bytes)
		mnl_attr_put_u32(request, FIELDPROF_A_STACK_BYTES, stack_bytes);
}

int kmod_threads_find(struct genl *genl, const u32_vec *tids, bool stacks, genl_handler *take,
		      void *context, struct error *err)
{
	vec_for_each(tid, tids) {
		int ret;

		begin(genl, *tid, stacks ? FIELDPROF_MAX_FOUND_STACK_BYTES : 0);
		ret = genl_call(genl, take, context, err);
		if (ret == -ENOMEM && stacks) {
			begin(genl, *tid, SMALL_STACK_BYTES);
			ret = genl_call(genl, take, context, err);
		}
		if (ret && ret != -ESRCH && ret != -EBUSY)
			return error_prefix(err, "cannot find where thread %u waits", *tid);
	}
	return 0;
}
