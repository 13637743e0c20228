/* SPDX-License-Identifier: GPL-2.0 */
/* profile/cpu_history.h: who had each CPU lately, and in which code. It explains long waits. */
#ifndef PROFILE_CPU_HISTORY_H
#define PROFILE_CPU_HISTORY_H

#include "profile/waits.h"

/* One task's stay on a CPU, or one of its uninterruptible waits. */
struct stay {
	u64 start_ns;
	u64 end_ns;
	u32 task;
	u32 stack; /* of a wait */
};

typedef VEC(struct stay) stay_vec;

struct past_sample {
	u64 time_ns;
	u32 task;
	u32 stack;
};

struct cpu_past {
	stay_vec stays;
	VEC(struct past_sample) samples;
	u64 stays_from_ns; /* each list is whole from this time on */
	u64 samples_from_ns;
	u32 event; /* of the samples: the first that this CPU's PMU has */
};

/* A zeroed one is empty. */
struct cpu_history {
	VEC(struct cpu_past) cpus;
	stay_vec uninterruptible;
	u64 idle_from_ns; /* from this time on, a CPU that no task had was idle */
};

void cpu_history_free(struct cpu_history *history);
void cpu_history_add_samples(struct cpu_history *history, const struct trace *trace);
/* Forgets all but the last @count entries of each list. */
void cpu_history_trim(struct cpu_history *history, u32 count);
void cpu_history_renumber(struct cpu_history *history, struct dict_copier *copier);
/* Fills in @wait->meanwhile, which is empty. */
void cpu_history_explain(const struct cpu_history *history, struct long_wait *wait);

/* Takes a span in which a task had a CPU. */
static inline void cpu_history_add_stay(struct cpu_history *history, const struct span *span)
{
	stay_vec *stays = &vec_reach(&history->cpus, span->cpu)->stays;

	/* One that went on comes again. */
	if (stays->len && vec_last(stays)->start_ns == span->start_ns)
		stays->len--;
	else if (stays->len == stays->cap)
		vec_reserve(stays, stays->len + 1);
	stays->at[stays->len++] =
		(struct stay){ span->start_ns, span->end_ns, span->task, ID_NONE };
}

static inline void cpu_history_add_uninterruptible(struct cpu_history *history,
						   const struct span *span)
{
	vec_push(&history->uninterruptible,
		 (struct stay){ span->start_ns, span->end_ns, span->task, span->stack });
}

#endif
