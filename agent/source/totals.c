// SPDX-License-Identifier: GPL-2.0
#include "source/totals.h"

double total_per_second(const struct fieldprof_total *total)
{
	return (double)total->count * 1e9 / (double)total->running_ns;
}

/* Totals mostly keep their places, so the search starts at @hint. */
static struct fieldprof_total find_total(const total_vec *totals,
					 const struct fieldprof_total *like, size_t hint)
{
	for (size_t i = 0; i < totals->len; i++) {
		const struct fieldprof_total *total = &totals->at[(hint + i) % totals->len];

		if (total->event == like->event && total->cpu == like->cpu)
			return *total;
	}
	return (struct fieldprof_total){};
}

static u64 gain(u64 now, u64 before)
{
	return now > before ? now - before : 0;
}

void totals_advance(total_vec *before, const total_vec *now, total_vec *growth)
{
	growth->len = 0;
	vec_for_each(total, now) {
		struct fieldprof_total old = find_total(before, total, growth->len);

		vec_push(growth, (struct fieldprof_total){
					 .event = total->event,
					 .cpu = total->cpu,
					 .count = gain(total->count, old.count),
					 .enabled_ns = gain(total->enabled_ns, old.enabled_ns),
					 .running_ns = gain(total->running_ns, old.running_ns),
					 .lost = gain(total->lost, old.lost),
					 .throttled = gain(total->throttled, old.throttled),
				 });
	}
	before->len = 0;
	vec_for_each(total, now)
		vec_push(before, *total);
}
