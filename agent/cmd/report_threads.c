// SPDX-License-Identifier: GPL-2.0
#include "cmd/report_threads.h"
#include "view/threads_print.h"

static int list_threads(struct query *query, enum format format, bool inlined, struct error *err)
{
	struct thread_list list;
	int ret = thread_list_read(&list, query, inlined, err);

	if (!ret)
		threads_print(&list, format, stdout);
	thread_list_free(&list);
	return ret;
}

int report_threads(struct query *query, enum format format, bool inlined)
{
	struct error err;
	int ret = begin_query(query, &err) ?: list_threads(query, format, inlined, &err);

	return end_query(query, ret, &err);
}
