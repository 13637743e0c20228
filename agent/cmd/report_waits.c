// SPDX-License-Identifier: GPL-2.0
#include "cmd/report_waits.h"
#include "view/waits_print.h"

static void print(const struct wait_list *list, enum format format, bool inlined)
{
	struct wait_groups groups;

	wait_groups_init(&groups, list, inlined);
	if (format == FORMAT_TEXT)
		waits_print_text(&groups, stdout);
	else if (format == FORMAT_CSV)
		waits_print_csv(&groups, stdout);
	else
		waits_print_json(&groups, stdout);
	wait_groups_free(&groups);
}

static int list_waits(struct query *query, enum format format, bool inlined, struct error *err)
{
	struct wait_list list;
	int ret = wait_list_read(&list, query, err);

	if (!ret)
		print(&list, format, inlined);
	wait_list_free(&list);
	return ret;
}

int report_waits(struct query *query, enum format format, bool inlined)
{
	struct error err;
	int ret = begin_query(query, &err) ?: list_waits(query, format, inlined, &err);

	return end_query(query, ret, &err);
}
