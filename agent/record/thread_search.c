// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>

#include "base/sort.h"
#include "base/units.h"
#include "record/thread_search.h"
#include "track/proc.h"

/* Each comes with a copy of its stack, which waits until its files are open and have tables. */
#define THREADS_AT_ONCE 64

static void list_scope(const struct scope *scope, u32_vec *tids)
{
	const struct dirent *entry;
	DIR *proc;

	/* A command that waits for its exec is not followed yet. */
	vec_for_each(tid, &scope->tids)
		if (!scope->on_exec)
			vec_push(tids, *tid);
	proc = scope->tids.len ? NULL : opendir("/proc");
	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		u32 pid = strtoul(entry->d_name, NULL, 10);

		if (pid)
			proc_threads(pid, tids);
	}
	closedir(proc);
}

static int find_each(const u32_vec *tids, struct resolver *resolver, struct source *source,
		     struct error *err)
{
	u32_vec some = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < tids->len; i++) {
		if (!i || tids->at[i] != tids->at[i - 1])
			vec_push(&some, tids->at[i]);
		if (some.len < THREADS_AT_ONCE && i + 1 < tids->len)
			continue;
		ret = source->ops->find_threads(source, &some, err);
		resolver_work(resolver, true);
		some.len = 0;
	}
	vec_free(&some);
	return ret;
}

int thread_search(struct sequencer *sequencer, struct resolver *resolver, struct source *source,
		  const struct scope *scope, struct error *err)
{
	static const struct sort_member whole = { 0, sizeof(u32) };
	u32_vec tids = {};
	bool wants_all;
	int ret;

	if (!source->ops->find_threads)
		return 0;
	wants_all = sequencer_wants_threads(sequencer, clock_ns(CLOCK_MONOTONIC), &tids);
	if (wants_all)
		list_scope(scope, &tids);
	sort_by_members(tids.at, tids.len, sizeof(u32), &whole, 1);
	ret = find_each(&tids, resolver, source, err);
	if (wants_all)
		sequencer_end_search(sequencer, clock_ns(CLOCK_MONOTONIC));
	vec_free(&tids);
	return ret;
}
