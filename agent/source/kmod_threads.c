// SPDX-License-Identifier: GPL-2.0
#include <string.h>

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

static int ask(struct genl *genl, u32 tid, bool stacks, genl_handler *take, void *context,
	       struct error *err)
{
	int ret;

	begin(genl, tid, stacks ? FIELDPROF_MAX_FOUND_STACK_BYTES : 0);
	ret = genl_call(genl, take, context, err);
	if (ret != -ENOMEM || !stacks)
		return ret;
	begin(genl, tid, SMALL_STACK_BYTES);
	return genl_call(genl, take, context, err);
}

int kmod_threads_find(struct genl *genl, const u32_vec *tids, bool stacks, genl_handler *take,
		      void *context, struct error *err)
{
	vec_for_each(tid, tids) {
		int ret = ask(genl, *tid, stacks, take, context, err);

		if (ret && ret != -ESRCH && ret != -EBUSY)
			return error_prefix(err, "cannot find where thread %u waits", *tid);
	}
	return 0;
}

/* The records are a reply's first attribute. */
static void copy_record(void *copy, const struct nlmsghdr *message)
{
	const struct nlattr *attr = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);
	const void *records = mnl_attr_get_payload(attr);
	size_t len = mnl_attr_get_payload_len(attr);
	const struct fieldprof_sample *record = source_next_sample(&records, &len);

	if (record)
		*(struct fieldprof_sample **)copy =
			memcpy(mem_resize(NULL, 1, record->size), record, record->size);
}

int kmod_threads_describe(struct genl *genl, u32 tid, bool stacks, struct fieldprof_sample **record)
{
	struct error err;

	*record = NULL;
	return ask(genl, tid, stacks, copy_record, record, &err) ?: *record ? 0 : -EPROTO;
}
