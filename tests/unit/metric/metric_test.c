// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "metric/metric.h"
#include "support/test.h"

static json_t *entries;
static struct metric_set *set;
static int nr_reads;

/* The host has the events "e0", "e1" and so on, which count their own numbers. */
static double read_event(void *context, const char *event)
{
	nr_reads++;
	return strtod(event + 1, NULL);
}

static double constant(void *context, const struct expr_node *leaf)
{
	if (leaf->op == EXPR_HAS_EVENT)
		return (*leaf->name | 0x20) == 'e';
	return strcmp(leaf->name, "num_cpus") ? NAN : 4;
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	if (json_object_get(entry, "Compat") && why_not)
		error_describe(why_not, -ENODEV, "another SoC");
	return !json_object_get(entry, "Compat");
}

static void define(const char *name, const char *expression)
{
	entries = entries ?: json_array();
	json_array_append_new(entries, json_pack("{ssssss}", "File", "f.json", "MetricName", name,
						 "MetricExpr", expression));
}

static json_t *last_entry(void)
{
	return json_array_get(entries, json_array_size(entries) - 1);
}

static void with(const char *member, const char *value)
{
	json_object_set_new(last_entry(), member, json_string(value));
}

static struct metric_set *the_set(void)
{
	set = set ?: metric_set_new(&(struct metric_host){ entries, fits, constant, NULL });
	return set;
}

static void forget(void)
{
	metric_set_free(set);
	json_decref(entries);
	set = NULL;
	entries = NULL;
}

static const char *join(const char *text, const name_vec *names)
{
	vec_for_each(name, names)
		text = test_printf("%s %s", text, *name);
	return text;
}

/* "VALUE[UNIT][!] from EVENT...", or the error. */
static const char *result(const char *name)
{
	struct error err;
	struct metric *metric = metric_bind(the_set(), name, &err);
	bool alarming;
	double value;

	if (!metric)
		return test_printf("%s", err.cause);
	value = metric_evaluate(metric, read_event, NULL, &alarming);
	return join(test_printf("%s%s%s from", isnan(value) ? "n/a" : test_printf("%.12g", value),
				metric->unit, alarming ? "!" : ""),
		    &metric->events);
}

static const char *expand(const char *word)
{
	name_vec names = {};
	struct error err;
	const char *text;
	bool is_group;

	if (metric_set_expand(the_set(), word, &names, &is_group, &err))
		return test_printf("%s", err.next_step);
	text = join(is_group ? "group" : "metric", &names);
	vec_free(&names);
	return text;
}

TEST(a_metric_uses_another_without_its_scale_and_needs_each_event_once)
{
	define("outer", "INNER * E8 + #num_cpus");
	with("ScaleUnit", "1e-1 MB/s");
	define("inner", "e2 / e8");
	with("ScaleUnit", "100%");
	assert_string_equal(result("Outer"), "0.6MB/s from e2 e8");
	assert_string_equal(result("inner"), "25% from e2 e8");
	forget();
}

TEST(the_first_definition_that_fits_and_has_its_events_is_taken)
{
	define("m", "e1");
	with("Compat", "x");
	define("m", "e2 + absent");
	define("M", "e3");
	define("m", "e4");
	assert_string_equal(result("m"), "3 from e3");
	forget();
}

TEST(the_reason_for_having_none_comes_from_a_definition_that_fits)
{
	define("m", "absent");
	define("m", "e1");
	with("Compat", "x");
	define("user", "m + 1");
	define("foreign", "e1");
	with("Compat", "x");
	assert_string_equal(result("user"), "it needs the event absent");
	assert_string_equal(result("foreign"), "another SoC");
	assert_null(metric_definition(the_set(), "foreign"));
	forget();
}

TEST(a_branch_that_constants_rule_out_needs_no_events)
{
	define("a", "absent if has_event(absent) else e2");
	define("b", "e1 if #num_cpus > 2 else (absent if e3 else b)");
	define("c", "e1 if e0 else e2");
	define("d", "e1 if #slots else e2");
	assert_string_equal(result("a"), "2 from e2");
	assert_string_equal(result("b"), "1 from e1");
	assert_string_equal(result("c"), "2 from e1 e0 e2");
	assert_string_equal(result("d"), "n/a from e1 e2");
	forget();
}

TEST(a_threshold_sees_unscaled_values_and_brings_its_own_events)
{
	define("high", "e3 / e4");
	with("ScaleUnit", "100%");
	with("MetricThreshold", "high > 0.5 & high < 1 & low < e9");
	define("low", "e1");
	with("MetricThreshold", "high < 0.5");
	define("user", "high");
	assert_string_equal(result("high"), "75%! from e3 e4 e1 e9");
	assert_string_equal(result("low"), "1 from e1 e3 e4");
	assert_string_equal(result("user"), "0.75 from e3 e4");
	forget();
}

TEST(a_threshold_without_a_value_raises_no_alarm)
{
	define("lacking", "e1");
	with("MetricThreshold", "e2 + absent");
	define("undefined", "e1 / e0");
	with("MetricThreshold", "undefined > 0");
	assert_string_equal(result("lacking"), "1 from e1");
	assert_string_equal(result("undefined"), "n/a from e1 e0");
	forget();
}

TEST(a_faulty_definition_is_named_each_time_and_never_passed_over)
{
	define("m", "e1 +");
	define("m", "e1");
	define("t", "e1");
	with("MetricThreshold", "t >= 1");
	define("s", "e1");
	with("ScaleUnit", "1,5MB");
	for (int i = 0; i < 2; i++) {
		assert_contains(result("m"), "f.json: metric m: MetricExpr: column 5: ");
		assert_contains(result("t"), "f.json: metric t: MetricThreshold: column 4: ");
		assert_contains(result("s"), "f.json: metric s: ScaleUnit: column 1: ");
	}
	forget();
}

TEST(a_cycle_is_refused)
{
	define("a", "b");
	define("b", "1 + A");
	assert_string_equal(result("a"), "f.json: metric b: MetricExpr: column 5: "
					 "a is defined in terms of itself");
	forget();
}

TEST(a_metric_hides_an_event_except_from_itself_and_built_in_metrics)
{
	define("e5", "E5 * 10");
	define("users", "e5");
	define("built_in", "e5");
	json_object_del(last_entry(), "File");
	assert_string_equal(result("users"), "50 from E5");
	assert_string_equal(result("built_in"), "5 from e5");
	forget();
}

static void define_doubling(int count)
{
	define("m1", "e1");
	for (int i = 2; i <= count; i++)
		define(test_printf("m%d", i), test_printf("m%d + m%d", i - 1, i - 1));
}

TEST(a_metric_that_is_used_many_times_is_worked_out_once)
{
	define_doubling(32);
	nr_reads = 0;
	assert_string_equal(result("m32"), "2147483648 from e1");
	assert_int_equal(nr_reads, 1);
	forget();
}

TEST(the_limit_on_nesting_does_not_depend_on_the_order_of_asking)
{
	define_doubling(50);
	assert_string_equal(result("m50"), "f.json: metric m50: MetricExpr: column 1: "
					   "metrics are nested more than 32 deep");
	assert_string_equal(result("m32"), "2147483648 from e1");
	assert_contains(result("m33"), "nested more than 32");
	forget();
}

TEST(a_word_is_a_metric_or_else_a_group_in_any_letter_case)
{
	define("first", "e1");
	with("MetricGroup", "Cache; TLB");
	define("second", "e1");
	with("MetricGroup", "tlb");
	assert_string_equal(expand("FIRST"), "metric first");
	assert_string_equal(expand("cache"), "group first");
	assert_string_equal(expand("Tlb"), "group first second");
	assert_string_equal(expand("secnod"), "Did you mean second?");
	assert_string_equal(expand("cahce"), "Did you mean Cache?");
	forget();
}
