// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "metric/expr.h"
#include "support/test.h"

/* A name is worth its length, but for "none". */
static double length_of_name(void *context, const struct expr_node *leaf)
{
	return strcmp(leaf->name, "none") ? (double)strlen(leaf->name) : NAN;
}

/* The value, "n/a", or the error. */
static const char *evaluate(const char *text)
{
	struct error err;
	struct expr expr;
	int ret = expr_parse(&expr, text, &err);
	double value = ret ? 0 : expr_evaluate(&expr, length_of_name, NULL);

	expr_free(&expr);
	if (ret)
		return test_printf("%s", err.cause);
	return isnan(value) ? "n/a" : test_printf("%.17g", value + 0);
}

#define CHECK_ALL(...)                                                         \
	do {                                                                   \
		static const char *const cases[][2] = { __VA_ARGS__ };         \
		array_for_each(pair, cases)                                    \
			assert_string_equal(evaluate((*pair)[0]), (*pair)[1]); \
	} while (0)

TEST(operators_bind_as_in_perf)
{
	CHECK_ALL({ "2 + 3 * 4", "14" }, { "(2 + 3) * 4", "20" }, { "10 - 3 - 2", "5" },
		  { "64 / 4 / 2", "8" }, { "2 * 7 % 4", "2" }, { "-2 * -3 - -1", "7" },
		  { "1 + 1 > 1", "1" }, { "3 > 2 > 1", "0" }, { "2 > 1 & 3 > 2", "1" },
		  { "1 ^ 1 & 0", "1" }, { "1 | 1 ^ 1", "1" }, { "2 & 1", "1" },
		  { "1 + 1 if 0 | 0 else 2 + 3", "5" }, { "1 if 0 else 2 if 1 else 3", "2" });
}

TEST(numbers_and_functions_have_their_arithmetic_values)
{
	CHECK_ALL({ "1e3 + .5 + 2.", "1002.5" }, { "25e-2", "0.25" }, { "1\xc2\xa0+\n\t2", "3" },
		  { "7.9 % 4.9", "3" }, { "min(2, 3) + MAX(4, 5) * 10", "52" },
		  { "d_ratio(1, 4)", "0.25" }, { "9007199254740991 - 1", "9007199254740990" },
		  { "minor + iffy", "9" }, { "#SMT_on", "6" },
		  { "has_event(abc) + source_count(ab)", "5" });
}

TEST(division_by_zero_and_unknown_values_give_no_value)
{
	CHECK_ALL({ "1 / 0", "n/a" }, { "0 / 0", "n/a" }, { "1 / (1 / 0)", "n/a" },
		  { "5 % 0.5", "n/a" }, { "1e30 % 7", "n/a" }, { "1e300 * 1e300", "n/a" },
		  { "max(none, 1)", "n/a" }, { "none > 1", "n/a" }, { "1 if none else 2", "n/a" },
		  { "NaN", "n/a" }, { "d_ratio(1, 0)", "0" }, { "1 / 0 if 0 else 2", "2" });
}

TEST(an_error_names_its_column)
{
	CHECK_ALL({ "", "column 1: expected a name, a number or '(', but the expression ends" },
		  { "a + * b", "column 5: expected a name, a number or '(', not '* b'" },
		  { "(a", "column 3: expected ')', but the expression ends" },
		  { "a b", "column 3: expected an operator, not 'b'" },
		  { "a if b", "column 7: expected 'else', but the expression ends" },
		  { "min(a)", "column 6: expected ',', not ')'" },
		  { " #cpus", "column 2: expected a literal such as #num_cpus, not '#cpus'" });
}

TEST(a_name_loses_its_escapes_and_gets_its_slashes)
{
	struct error err;
	struct expr expr;

	assert_int_equal(expr_parse(&expr, "ddr@axid\\-read\\,id\\=0x1@u-3d.cycles:k", &err), 0);
	assert_string_equal(expr.nodes.at[0].name, "ddr/axid-read,id=0x1/u");
	assert_string_equal(expr.nodes.at[1].name, "3d.cycles:k");
	expr_free(&expr);
}

static const char *repeat(const char *part, size_t count, const char *end)
{
	char *text = until_test_ends(mem_zalloc(strlen(part) * count + strlen(end) + 1, 1));
	char *at = text;

	while (count--)
		at = stpcpy(at, part);
	stpcpy(at, end);
	return text;
}

TEST(runaway_nesting_is_refused_but_a_long_sum_is_not)
{
	assert_string_equal(evaluate(repeat("(", 60000, "")),
			    "column 201: nested more than 200 deep");
	assert_contains(evaluate(repeat("1 if 1 else ", 5000, "1")), "nested more than");
	assert_contains(evaluate(repeat("1+", 40000, "1")), "too long");
	assert_string_equal(evaluate(repeat("1+", 30000, "1")), "30001");
	assert_string_equal(evaluate(repeat("-", 60001, "1")), "-1");
}

struct tree {
	const char *text;
	int tightness;
	double value;
};

static const char *operand(struct tree tree, int tightness)
{
	return tree.tightness < tightness ? test_printf("(%s)", tree.text) : tree.text;
}

/* It has only the brackets that the documented precedence needs. */
static struct tree random_tree(int depth)
{
	static const char signs[] = "|^&<>+-*/";
	static const int tightness[] = { 1, 2, 3, 4, 4, 5, 5, 6, 6 };
	u32 kind = random_below(11);
	struct tree a, b, c;

	if (!depth)
		return (struct tree){ test_printf("%u", kind), 8, kind };
	a = random_tree(depth - 1);
	b = random_tree((int)random_below(depth));
	if (kind == 10) {
		c = random_tree(depth - 1);
		return (struct tree){ test_printf("%s if %s else %s", operand(a, 1), operand(b, 1),
						  c.text),
				      0, b.value ? a.value : c.value };
	}
	if (kind == 9 || (signs[kind] == '/' && !b.value))
		return (struct tree){ test_printf("-%s", operand(a, 7)), 7, -a.value };

	const double values[] = {
		a.value || b.value,  !a.value != !b.value, a.value && b.value,
		(a.value < b.value), (a.value > b.value),  a.value + b.value,
		a.value - b.value,   a.value * b.value,	   b.value ? a.value / b.value : 0,
	};

	return (struct tree){ test_printf("%s%c%s", operand(a, tightness[kind]), signs[kind],
					  operand(b, tightness[kind] + 1)),
			      tightness[kind], values[kind] };
}

TEST(a_random_tree_has_the_same_value_when_printed_and_parsed)
{
	for (int round = 0; round < 500; round++) {
		struct tree tree = random_tree(1 + round % 5);

		assert_string_equal(evaluate(tree.text), test_printf("%.17g", tree.value + 0));
	}
}

TEST(damaged_text_gives_a_value_or_a_column_within_it)
{
	static const char signs[] = "()\\,@#-e. ";

	for (int round = 0; round < 2000; round++) {
		char text[] =
			"min(a\\-b, 1e3) if has_event(p@e\\=1@) else -(#slots % d_ratio(x, .5))";
		const char *result;

		text[random_below(sizeof(text) - 1)] = signs[random_below(sizeof(signs))];
		if (round % 2)
			random_mutate((u8 *)text, sizeof(text) - 1);
		result = evaluate(test_printf("%s", text));
		if (*result == 'c')
			assert_in_range(strtoul(result + strlen("column "), NULL, 10), 1,
					strlen(text) + 1);
	}
}

/* The same for a condition, followed by what it leaves over. */
static const char *evaluate_condition(const char *text)
{
	const char *rest;
	struct error err;
	struct expr expr;
	int ret = expr_parse_condition(&expr, text, &rest, &err);
	double value = ret ? 0 : expr_evaluate(&expr, length_of_name, NULL);

	expr_free(&expr);
	if (ret)
		return test_printf("%s", err.cause);
	return isnan(value) ? "n/a" : test_printf("%g%s", value + 0, rest);
}

#define CHECK_CONDITIONS(...)                                                            \
	do {                                                                             \
		static const char *const cases[][2] = { __VA_ARGS__ };                   \
		array_for_each(pair, cases)                                              \
			assert_string_equal(evaluate_condition((*pair)[0]), (*pair)[1]); \
	} while (0)

TEST(a_condition_has_words_and_more_comparisons)
{
	CHECK_CONDITIONS(
		{ "2 >= 2", "1" }, { "1 >= 2", "0" }, { "2<=2", "1" }, { "3 <= 2", "0" },
		{ "1 + 1 == 2", "1" }, { "3 == 2", "0" }, { "5 != 2", "1" }, { "2 != 2", "0" },
		{ "1 OR 1 and 0", "1" }, { "1&&0||0", "0" }, { "not 1 > 2 and 1", "1" },
		{ "not not 2 > 1", "1" }, { "order", "5" }, { "nothing + android", "14" },
		{ "2 > 1 For 3s", "1For 3s" }, { "format > 5", "1" },
		{ "1 > for 3s", "column 5: expected a name, a number or '(', not 'for 3s'" },
		{ "1 > 0 3s", "column 7: expected an operator or 'for', not '3s'" });
}

TEST(one_side_that_has_a_value_can_decide_a_condition)
{
	CHECK_CONDITIONS({ "none > 1 or 2 > 1", "1" }, { "none > 1 or 1 > 2", "n/a" },
			 { "1 > 2 and none > 1", "0" }, { "2 > 1 and none > 1", "n/a" },
			 { "not none > 1", "n/a" }, { "none != 1", "n/a" }, { "none <= 1", "n/a" });
}

TEST(a_condition_takes_units_and_names_as_people_write_them)
{
	CHECK_CONDITIONS({ "80% + 5 %", "85" },
			 { "85C + 1 \xc2\xb0"
			   "C",
			   "86" },
			 { "5ms", "0.005" }, { "(2 min)", "120" },
			 { "512K + 20 MiB + 1gb", "1044.5" }, { "1 for 5s", "1for 5s" },
			 { "page-faults", "11" }, { "abc - ab-1", "0" }, { "\"a b\" + 'c'", "4" },
			 { "share( a b ) + delay(')')", "10" },
			 { "share()", "column 7: expected a name, not ')'" },
			 { "share(\"a)", "column 10: expected '\"', but the expression ends" });
}

TEST(a_metric_has_none_of_that)
{
	CHECK_ALL({ "abc-ab", "1" }, { "none | 1", "n/a" }, { "5ms", "3" },
		  { "1 and 1", "column 3: expected an operator, not 'and 1'" });
}
