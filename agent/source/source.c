// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

u32 source_group(const event_vec *events, const struct event *leader)
{
	u32 members = 0;

	for (size_t i = 0; i < events->len; i++)
		if (event_leader(events, &events->at[i]) == leader)
			members |= 1U << i;
	return members;
}

int source_check_events(const event_vec *events, struct error *err)
{
	if (events->len > FIELDPROF_MAX_EVENTS) {
		error_describe(err, -E2BIG, "too many events: %zu, and the limit is %d",
			       events->len, FIELDPROF_MAX_EVENTS);
		return error_advise(err, "Spread them over several runs.");
	}
	vec_for_each(event, events) {
		u32 least = fieldprof_min_period(event_trigger(event));

		if (event->one_sample &&
		    __builtin_popcount(source_group(events, event)) > FIELDPROF_MAX_GROUP) {
			error_describe(err, -E2BIG, "a group with :S takes at most %d events",
				       FIELDPROF_MAX_GROUP);
			return error_advise(err, "Spread them over several runs.");
		}
		if (!event->period ||
		    (event->period >= least && event->period <= FIELDPROF_MAX_PERIOD))
			continue;
		error_describe(err, -ERANGE, "a period of %llu is out of range for %s",
			       event->period, event->name);
		return error_advise(err, "Choose a period from %u to %u, or a rate with -F.", least,
				    FIELDPROF_MAX_PERIOD);
	}
	return 0;
}

bool source_event_cpus(const struct scope *scope, const struct event *event, struct cpuset *cpus)
{
	*cpus = event->cpus;
	if (event->system)
		return true;
	if (scope->tids.len)
		return false;
	cpuset_intersect(cpus, &scope->cpus);
	return true;
}

const struct fieldprof_sample *source_next_sample(const void **records, size_t *len)
{
	const struct fieldprof_sample *sample = *records;

	if (*len < sizeof(*sample) || sample->size < sizeof(*sample) || sample->size > *len)
		return NULL;
	*records = (const u8 *)sample + sample->size;
	*len -= sample->size;
	return sample;
}
