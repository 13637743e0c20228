// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>

#include "event/board.h"
#include "view/event_listing.h"
#include "source/source.h"
#include "measure/metric_scope.h"

static u32 refused_type;

/*
 * The made-up PMUs' types mean other things to the kernel that runs the test. These stand in for
 * all of source/permissions.c, which the linker then leaves out.
 */
bool source_can_count(const struct event *event)
{
	return event->type != refused_type;
}

bool perf_may_count_kernel(void)
{
	return true;
}

static struct board board;
static struct metric_scope scope;

static void start(void)
{
	refused_type = U32_MAX;
	board_init(&board);
	scope = (struct metric_scope){ .machine = &board.machine, .mode = "" };
	metric_scope_init(&scope);
}

static void stop(void)
{
	metric_scope_free(&scope);
	board_free(&board);
}

static double thousand(void *context, const char *event)
{
	return metric_scope_is_time(event) ? 0.5 : 1000;
}

/* Its value if each event counts 1000 in half a second, or the error. */
static const char *value(const char *name)
{
	struct error err;
	struct metric *metric = metric_bind(scope.metrics, name, &err);
	bool alarming;

	if (!metric)
		return test_printf("%s", err.cause);
	return test_printf("%g%s", metric_evaluate(metric, thousand, NULL, &alarming),
			   metric->unit);
}

/* A line "SOURCE NAME" for each item with @word, and "!" behind it if it is marked. */
static const char *listed(void (*add)(struct listing *, const struct machine *), const char *word)
{
	struct listing listing = {};
	const char *text = "";

	vec_push(&listing.words, word);
	add(&listing, &board.machine);
	vec_for_each(item, &listing.items)
		text = test_printf("%s%s %s%s\n", text, item->fields[ITEM_SOURCE] ?: "all",
				   item->fields[ITEM_NAME],
				   item->fields[ITEM_UNAVAILABLE] ? "!" : "");
	listing_free(&listing);
	return text;
}

TEST(each_soc_has_its_own_bytes_per_count)
{
	static const char *const cases[][2] = {
		{ "i.MX8MQ\n", "0.064MB/s" },
		{ "i.MX8MM\n", "0.064MB/s" },
		{ "i.MX8MN\n", "0.032MB/s" },
		{ "i.MX8MP\n", "0.004MB/s" },
	};

	array_for_each(pair, cases) {
		put_ddr("imx8_ddr0", "10\n", (*pair)[0]);
		start();
		assert_string_equal(value("DDR_Bandwidth"), (*pair)[1]);
		assert_string_equal(listed(listing_add_metrics, "ddr"),
				    "all ddr_bandwidth\nall ddr_read_bandwidth\n"
				    "all ddr_write_bandwidth\n");
		stop();
	}
}

TEST(a_metric_of_another_soc_is_not_listed_and_says_which_it_needs)
{
	put_ddr("imx8_ddr0", "10\n", "i.MX8QM\n");
	start();
	assert_string_equal(listed(listing_add_metrics, "ddr"), "");
	assert_string_equal(listed(listing_add_events, "imx8_ddr."), "");
	assert_string_equal(value("ddr_bandwidth"), "it needs the PMU imx8_ddr, on the SoC "
						    "i.MX8M[QM] or i.MX8MN or i.MX8MP");
	stop();
}

static void put_system_metric(const char *pmu, const char *expression)
{
	put_ddr(test_printf("%s0", pmu), "10\n", "soc\n");
	put_text(test_printf("user/%s.json", pmu),
		 test_printf(
			 "[{\"MetricName\": \"%s_load\", \"MetricExpr\": \"%s\", \"Unit\": \"%s\","
			 "\"Compat\": \"soc\", \"MetricGroup\": \"Pipeline\"}]",
			 pmu, expression, pmu));
}

TEST(a_group_selects_system_metrics_too)
{
	name_vec names = {};
	struct error err;
	bool is_group;

	put_system_metric("bus", "bus@read@");
	start();
	assert_int_equal(metric_set_expand(scope.metrics, "PIPELINE", &names, &is_group, &err), 0);
	assert_int_equal(names.len, 4);
	assert_string_equal(names.at[0], "IPC");
	assert_string_equal(names.at[3], "bus_load");
	vec_free(&names);
	stop();
}

static const char *const probed_files[] = { "identifier", "type", "events", "events/read" };

static size_t count_probes(const char *pmu)
{
	struct stat status;
	size_t count = 0;

	array_for_each(file, probed_files)
		count += !stat(pmu_path(pmu, *file), &status) && status.st_atime != 1;
	return count;
}

TEST(asking_for_one_metric_probes_only_its_own_pmu)
{
	static const struct timespec long_ago[] = { { .tv_sec = 1 }, { .tv_nsec = UTIME_OMIT } };
	static const char *const pmus[] = { "bus0", "gpu0" };

	put_system_metric("bus", "bus@read@");
	put_system_metric("gpu", "gpu@read@");
	array_for_each(pmu, pmus)
		array_for_each(file, probed_files)
			assert_int_equal(utimensat(AT_FDCWD, pmu_path(*pmu, *file), long_ago, 0),
					 0);
	start();
	assert_string_equal(value("BUS_LOAD"), "1000");
	stop();
	if (!count_probes("bus0"))
		skip(); /* This file system keeps no access times. */
	assert_int_equal(count_probes("bus0"), ARRAY_SIZE(probed_files));
	assert_int_equal(count_probes("gpu0"), 0);
}

TEST(source_count_is_the_number_of_instances)
{
	put_system_metric("bus", "source_count(bus@read@) * 10 + source_count(cycles)");
	put_ddr("bus1", "11\n", "soc\n");
	put_big_little();
	start();
	assert_string_equal(value("bus_load"), "21");
	stop();
}

TEST(a_compat_without_a_unit_is_met_by_any_pmu)
{
	put_ddr("bus0", "10\n", "soc\n");
	put_text("user/a.json",
		 "[{\"MetricName\": \"ours\", \"MetricExpr\": \"1\", \"Compat\": \"soc\"},"
		 " {\"MetricName\": \"yours\", \"MetricExpr\": \"1\", \"Compat\": \"so\"}]");
	start();
	assert_string_equal(listed(listing_add_metrics, "ours"), "all ours\n");
	stop();
}

TEST(a_metric_that_one_kind_of_core_lacks_is_listed_for_the_other)
{
	put_big_little();
	start();
	assert_string_equal(value("ipc"), "1");
	assert_string_equal(value("load_stall_share"), "it needs the event LD_DEP_STALL");
	assert_string_equal(listed(listing_add_metrics, "load_stall"),
			    "Cortex-A53 load_stall_share\n");
	assert_string_equal(listed(listing_add_metrics, "l3_mpki"), "all l3_mpki!\n");
	stop();
}

TEST(what_the_kernel_or_the_pmu_refuses_is_marked)
{
	put_big_little();
	put_text(pmu_path("armv8_cortex_a53", "events/cpu_cycles"), "event=0x11\n");
	put_ddr("imx8_ddr0", "10\n", "i.MX8MM\n");
	start();
	assert_string_equal(listed(listing_add_events, "inst_retired"),
			    "Cortex-A53 INST_RETIRED!\nCortex-A72 INST_RETIRED\n");
	assert_string_equal(listed(listing_add_events, "/axid-read"),
			    "imx8_ddr0 imx8_ddr0/axid-read/\n");
	refused_type = 10;
	assert_string_equal(listed(listing_add_events, "ddr.read_cycles"),
			    "imx8_ddr imx8_ddr.read_cycles!\n");
	assert_string_equal(value("ddr_bandwidth"), "it needs the event imx8_ddr.read_cycles");
	stop();
}

TEST(a_mode_applies_to_the_cores_events_that_have_none)
{
	event_vec events = {};

	put_ddr("bus0", "10\n", "soc\n");
	start();
	scope.mode = ":u";
	assert_true(metric_scope_events(&scope, "cycles", &events) &&
		    vec_last(&events)->exclude_kernel);
	assert_true(metric_scope_events(&scope, "cycles:k", &events) &&
		    !vec_last(&events)->exclude_kernel);
	assert_true(metric_scope_events(&scope, "bus/read/", &events) &&
		    !vec_last(&events)->exclude_kernel);
	event_vec_free(&events);
	stop();
}

/* Marks each definition that the core uses. NULL is one that only the kernel knows. */
static void bind_all(struct catalog *catalog, struct core *core)
{
	struct machine machine;
	name_vec names = {};
	struct error err;

	machine_imagine(&machine, catalog, core, "");
	scope = (struct metric_scope){ .machine = &machine, .mode = "" };
	metric_scope_init(&scope);
	assert_string_equal(value("IPC"), "1");
	metric_set_names(scope.metrics, &names);
	vec_for_each(name, &names) {
		const struct metric *metric = metric_bind(scope.metrics, *name, &err);

		if (metric)
			json_object_set_new((json_t *)metric->entry, "Used", json_true());
		else
			assert_int_equal(err.code, -ENODEV);
	}
	vec_free(&names);
	metric_scope_free(&scope);
	machine_free(&machine);
}

TEST(each_core_has_ipc_and_every_built_in_metric_is_of_use_to_some_core)
{
	struct catalog catalog;
	struct error err;

	catalog_init(&catalog);
	vec_for_each(core, &catalog.cores)
		if ((*core)->facts)
			bind_all(&catalog, *core);
	bind_all(&catalog, NULL);
	vec_for_each(core, &catalog.cores) {
		const json_t *entries = catalog_built_in(*core), *entry;
		size_t i;

		json_array_foreach(entries, i, entry) {
			if (!entry_text(entry, "MetricName"))
				continue;
			assert_int_equal(metric_check_field(entry, "MetricExpr", &err), 0);
			assert_int_equal(metric_check_field(entry, "MetricThreshold", &err), 0);
			assert_int_equal(metric_check_field(entry, "ScaleUnit", &err), 0);
			if (!entry_is_system(entry) && !json_object_get(entry, "Used"))
				assert_string_equal(test_printf("%s/%s", (*core)->name,
								entry_name(entry)),
						    "used");
		}
	}
	catalog_free(&catalog);
}
