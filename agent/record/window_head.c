// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "record/origin.h"
#include "record/window_head.h"

static void add_event(struct window *window, struct dict *dict, const struct event *event)
{
	struct window_event described = { .name = dict_add_string(dict, event->name) };

	described.meaning = dict_add_string(dict, event->meaning);
	described.pmu = dict_add_string(dict, event->pmu);
	described.core = dict_add_string(dict, event->core);
	vec_push(&window->events, described);
}

static void add_wait_event(struct window *window, struct dict *dict, const char *name)
{
	u32 id = dict_add_string(dict, name);

	vec_push(&window->events,
		 (struct window_event){ id, id, dict_add_string(dict, WAITS_PMU_NAME), ID_NONE });
}

void window_head_set_events(struct window *window, struct dict *dict, const struct plan *plan)
{
	window->events.len = 0;
	vec_for_each(event, &plan->events)
		add_event(window, dict, event);
	if (!plan->off_cpu)
		return;
	add_wait_event(window, dict, BLOCKED_NAME);
	add_wait_event(window, dict, RUNNABLE_NAME);
}

static void add_flag(struct window *window, struct dict *dict, const char *key, bool holds)
{
	if (holds)
		window->origin = dict_add_property(dict, window->origin, key, "yes");
}

static u32 add_landmarks(struct dict *dict, u32 origin, const struct kernel *kernel)
{
	char *key = mem_printf("landmarks:%s", kernel_identity(kernel));

	origin = dict_add_property(dict, origin, key, kernel_landmarks(kernel));
	free(key);
	return origin;
}

void window_head_describe(struct window *window, struct dict *dict,
			  const struct recorder_config *config, const struct scope *scope,
			  const struct kernel *kernel)
{
	window->origin = origin_describe(dict, config->machine, config->plan->source->name,
					 config->board, config->labels);
	add_flag(window, dict, "stacks", config->plan->stacks);
	add_flag(window, dict, "whole_cpus", !scope->tids.len);
	if (kernel && kernel_landmarks(kernel))
		window->origin = add_landmarks(dict, window->origin, kernel);
	window_head_set_events(window, dict, config->plan);
}

void window_head_describe_waits(struct window *window, struct dict *dict,
				const struct source *source)
{
	add_flag(window, dict, "delays", source->tells_delays || source->tells_wakers);
	add_flag(window, dict, "wakers", source->tells_wakers);
	add_flag(window, dict, "outsiders", source->tells_outsiders);
}

/* The kernel counts a stretch of task-clock twice when it ends the throttling of its samples. */
static u64 true_count(const struct event *event, const struct fieldprof_total *total)
{
	bool is_task_clock = event->type == PERF_TYPE_SOFTWARE &&
			     event->config[0] == PERF_COUNT_SW_TASK_CLOCK;

	return is_task_clock && event->period ? MIN(total->count, total->running_ns) : total->count;
}

void window_head_add_totals(struct window *window, const event_vec *events,
			    const struct scope *scope, const total_vec *growth)
{
	vec_for_each(total, growth)
		vec_push(&window->totals,
			 (struct window_total){
				 .event = total->event,
				 .cpu = total->cpu == FIELDPROF_ANY_CPU ? WINDOW_ANY_CPU :
									  (u32)total->cpu,
				 .lost = total->lost,
				 .throttled = total->throttled,
				 .count = true_count(&events->at[total->event], total),
				 .enabled_ns = total->enabled_ns,
				 .running_ns = total->running_ns,
			 });
	/* A thread's counts are not by CPU, but a report must know where an event could be counted. */
	for (u32 i = 0; scope->tids.len && i < events->len; i++)
		for_each_cpu(cpu, &events->at[i].cpus)
			window_total(window, i, cpu);
	window_count_recorded(window);
}
