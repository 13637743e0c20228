// SPDX-License-Identifier: GPL-2.0
#include "support/scheduling.h"
#include "support/test.h"

#define NR_THREADS 5

static u32 thread(struct dict *dict, u32 number)
{
	return dict_add_task(dict, test_printf("t%u", number), "app", 100, 100 + number);
}

static u32 random_stack(struct dict *dict)
{
	u32 stack = ID_NONE;

	for (u32 depth = random_below(3); depth; depth--)
		stack = dict_add_stack(dict, stack,
				       dict_add_named_frame(dict, ID_NONE,
							    test_printf("f%u", random_below(3))));
	return stack;
}

static struct span random_span(struct dict *dict, u32 task, u64 end_ns)
{
	struct span span = { .end_ns = end_ns, .task = task };

	span.start_ns = end_ns - random_wide() % (end_ns + 1);
	span.stack = random_stack(dict);
	span.waker = random_below(4) ? ID_NONE : thread(dict, 1000 + random_below(2));
	span.cpu = random_below(2);
	if (random_below(2))
		span.context = CONTEXT_SLEEP + random_below(CONTEXTS - CONTEXT_SLEEP);
	span.flags = random_below(4) ? 0 : random_below(8);
	return span;
}

static struct timed_sample random_sample(const struct window *window, struct dict *dict, u64 now_ns)
{
	struct timed_sample sample = { .time_ns = now_ns };

	sample.key.period = random_below(3) * 1000;
	sample.own_count = sample.key.period ? 0 : random_wide();
	sample.key.task = thread(dict, random_below(NR_THREADS));
	sample.key.stack = random_stack(dict);
	sample.key.cpu = random_below(2);
	sample.key.event = random_below(window->events.len);
	sample.key.context = random_below(CONTEXT_SLEEP);
	return sample;
}

struct trace *random_trace(const struct window *window, struct dict *dict, u32 nr_entries)
{
	u64 now_ns = window->start_ns, ends_ns[NR_THREADS] = {};
	u64 step_ns = (window->end_ns - window->start_ns) / (nr_entries + 1) + 1;
	struct trace *trace = mem_new(struct trace);

	trace->dropped = random_below(2) ? 0 : random_wide();
	while (nr_entries--) {
		u32 number = random_below(NR_THREADS);

		now_ns += random_below(2) ? random_wide() % step_ns : 0;
		if (!random_below(3)) {
			vec_push(&trace->samples, random_sample(window, dict, now_ns));
			continue;
		}
		vec_push(&trace->spans, random_span(dict, thread(dict, number), now_ns));
		if (random_below(8))
			vec_last(&trace->spans)->start_ns = ends_ns[number];
		ends_ns[number] = now_ns;
	}
	return trace;
}

static struct long_wait random_long_wait(const struct window *window, struct dict *dict, u32 task)
{
	u64 end_ns = window->end_ns - random_u64() % (window->end_ns - window->start_ns + 1);
	struct long_wait wait = { .span = random_span(dict, task, end_ns) };

	for (u32 count = random_below(WAITS_MAX_MEANWHILE + 1); count; count--) {
		struct meanwhile part = { .task = thread(dict, 2000 + random_below(4)) };

		part.stack = random_stack(dict);
		part.ns = random_below(U32_MAX);
		part.blocked = !random_below(4);
		vec_push(&wait.meanwhile, part);
	}
	return wait;
}

struct waits *random_waits(const struct window *window, struct dict *dict, u32 nr_threads)
{
	struct waits *waits = waits_new();

	for (u32 number = 0; number < nr_threads; number++) {
		u32 task = thread(dict, number);
		struct thread_times *times = id_table_entry(&waits->threads, &task);

		times->running_ns = random_below(U32_MAX);
		times->runnable_ns = random_below(U32_MAX);
		times->blocked_ns = random_wide() >> 16;
		for (u32 count = random_below(20); count; count--) {
			u64 ns = random_wide() >> 30;
			struct delay_count key = { task, delay_bin(ns), 0 };
			struct delay_count *delays = id_table_entry(&waits->delays, &key);

			delays->count += 1 + random_below(300);
			times->longest_delay_ns = MAX(times->longest_delay_ns, ns);
		}
		for (u32 count = random_below(3); count; count--)
			vec_push(&waits->longest, random_long_wait(window, dict, task));
	}
	return waits;
}
