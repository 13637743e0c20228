// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "measure/stat_reading.h"
#include "support/files.h"
#include "support/test.h"

#define S 1000000000ULL

static struct catalog catalog;
static struct machine machine;
static struct metric_plan metrics;
static event_vec events;
static total_vec totals;
static const struct counts counts = { &events, &totals, 2, 2, NAN, NAN, NULL };

static void tear_down(void)
{
	metric_plan_free(&metrics);
	event_vec_free(&events);
	vec_free(&totals);
	machine_free(&machine);
	catalog_free(&catalog);
}

/* An imagined core, which asks no kernel what it can count. */
static void plan_on(const char *core, const char *event_list, const char *metric_list)
{
	struct error err;

	catalog_init(&catalog);
	put_text(
		"mine.json",
		"[{\"MetricName\": \"bytes\", \"MetricExpr\": \"scaled * 64\"},"
		"{\"MetricName\": \"KiB\", \"MetricExpr\": \"bytes\", \"ScaleUnit\": \"9.765625e-4KiB\"},"
		"{\"EventName\": \"scaled\", \"EventCode\": \"0x21\", \"ScaleUnit\": \"6.103515625e-5MiB\"}]");
	assert_int_equal(catalog_add(&catalog, "mine.json", NULL, &err), 0);
	machine_imagine(&machine, &catalog, catalog_core(&catalog, core), "cpu");
	metric_plan_init(&metrics, &machine, "", true);
	assert_true(!event_list || !event_parse(&machine, event_list, &events, NULL, &err));
	assert_int_equal(metric_list ? metric_plan_add(&metrics, metric_list, NULL, &err) :
				       metric_plan_add_default(&metrics, &(event_vec){}, &err),
			 0);
	metric_plan_add_events(&metrics, &events, true);
}

static void count(u32 event, int cpu, u64 value, u64 enabled_ns, u64 running_ns)
{
	vec_push(&totals,
		 (struct fieldprof_total){ event, cpu, value, enabled_ns, running_ns, 0, 0 });
}

static struct reading event_reading(u32 event)
{
	return reading_of_event(&counts, events.at[event].meaning, READING_ALL_CPUS);
}

static struct reading metric_reading(u32 planned)
{
	return reading_of_metric(&counts, &metrics.list.at[planned], READING_ALL_CPUS);
}

/* "meaning=group ..." */
static const char *planned(void)
{
	const char *text = "";

	vec_for_each(event, &events)
		text = test_printf("%s%s=%u ", text, event->meaning, event->group);
	return text;
}

TEST(a_scale_is_applied_once)
{
	plan_on("e500v2", "scaled", "bytes,KiB");
	count(0, 0, 1048576, S, S);
	assert_true(event_reading(0).value * events.at->scale == 64);
	assert_true(metric_reading(0).value == 67108864 && !metric_reading(0).estimated);
	assert_true(metric_reading(1).value == 65536);

	totals.at->running_ns = S / 2;
	assert_true(event_reading(0).value * events.at->scale == 128 && event_reading(0).estimated);
	assert_true(metric_reading(0).value == 134217728 && metric_reading(0).estimated);
	assert_true(metric_reading(0).running_percent == 50);
	tear_down();
}

TEST(each_cpu_is_extrapolated_by_itself_and_whole_counts_stay_exact)
{
	plan_on("e500v2", "cycles,instructions", "IPC");
	count(0, 0, 100, S, S / 2);
	count(0, 1, 1000, S, S / 4);
	count(1, 0, U64_MAX, S, S);
	count(1, 1, 2, S, S);
	assert_true(event_reading(0).value == 4200 && event_reading(0).running_percent == 37.5);
	assert_true(reading_of_event(&counts, "cycles", 1).value == 4000);
	assert_u128(event_reading(1).count, "18446744073709551617");
	tear_down();
}

TEST(a_thread_that_moves_between_pmus_is_not_taken_for_multiplexed)
{
	plan_on("e500v2", "cycles", "IPC");
	count(0, FIELDPROF_ANY_CPU, 300, S, S / 4);
	count(0, FIELDPROF_ANY_CPU, 700, S, 3 * S / 4);
	assert_true(event_reading(0).value == 1000 && !event_reading(0).estimated);
	tear_down();
}

TEST(what_never_ran_and_a_division_by_zero_have_no_value)
{
	plan_on("e500v2", "cycles,instructions", "IPC");
	count(0, 0, 0, S, 0);
	count(1, 0, 5, S, S);
	assert_true(isnan(event_reading(0).value) && isnan(metric_reading(0).value));
	totals.at->running_ns = S;
	assert_true(event_reading(0).value == 0 && isnan(metric_reading(0).value));
	tear_down();
}

TEST(events_that_fit_need_no_groups)
{
	plan_on("e500v2", "CPU_CLK", "IPC,CPI,branch_miss_rate");
	assert_string_equal(planned(), "cycles=0 instructions=0 branch-misses=0 branches=0 ");
	tear_down();
}

/* The fifth event is one too many, and its metric needs instructions again. */
TEST(a_metric_reads_the_copies_in_its_own_group)
{
	plan_on("e500v2", NULL, "IPC,branch_miss_rate,l1d_mpki");
	assert_string_equal(
		planned(),
		test_printf(
			"instructions=1 cycles=1 branch-misses=1 branches=1 %s=2 instructions=2 ",
			events.at[4].meaning));
	for (u32 i = 0; i < 4; i++)
		count(i, 0, i ? 400 : 300, S, S / 2);
	count(4, 0, 7, S, S / 2);
	count(5, 0, 1000, S, S / 2);
	assert_true(metric_reading(0).value == 0.75 && metric_reading(2).value == 7);
	assert_true(event_reading(0).value == 1300);
	tear_down();
}

TEST(every_core_has_default_metrics_that_fit_its_counters)
{
	struct catalog all;

	catalog_init(&all);
	vec_for_each(core, &all.cores) {
		json_int_t counters = json_integer_value(catalog_fact(&all, *core, "Counters")) +
				      json_is_true(catalog_fact(&all, *core, "CycleCounter"));

		if (!(*core)->facts)
			continue;
		plan_on((*core)->name, NULL, NULL);
		assert_string_equal(metrics.list.at->title, "IPC");
		vec_for_each(event, &events)
			counters -= event_is_of_core(&machine, event);
		assert_true(counters >= 0 && metrics.list.len >= 2);
		assert_null(strstr(planned(), "=1"));
		tear_down();
	}
	catalog_free(&all);
}
