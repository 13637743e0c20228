// SPDX-License-Identifier: GPL-2.0
#include "query/truncation.h"
#include "support/test.h"

static struct dict dict;
static struct symbolizer *symbolizer;
static struct truncation truncation;
static const char *source;

static void begin(void)
{
	static const name_vec no_sysroots;

	source = "perf";
	dict_init(&dict);
	symbolizer = symbolizer_new(&dict, &no_sysroots, NULL);
	truncation_init(&truncation, &dict);
}

/* With no @reason, the stack is whole. */
static void add(const char *kernel, const char *path, const char *reason, u64 samples)
{
	u32 origin = dict_add_property(&dict, ID_NONE, "source", source);
	struct window window = { .origin = dict_add_property(&dict, origin, "kernel", kernel) };
	struct row row = { .samples = samples };

	if (reason) {
		struct frame marker = { .kind = FRAME_TRUNCATED,
					.binary = dict_add_binary(&dict, path, ""),
					.name = dict_add_string(&dict, reason) };

		row.key.stack = dict_add_stack(&dict, ID_NONE,
					       id_table_add(&dict.tables[DICT_FRAME], &marker));
	}
	for (int depth = 0; depth < 3; depth++)
		row.key.stack = dict_add_stack(&dict, row.key.stack,
					       dict_add_named_frame(&dict, ID_NONE, "f"));
	truncation_add(&truncation,
		       &(struct row_frame){ &dict, symbolizer, &window, &row, ID_NONE });
}

static const char *notes(void)
{
	struct warnings warnings = {};
	const char *text = "";

	truncation_warn(&truncation, &warnings);
	vec_for_each(note, &warnings.texts)
		text = test_printf("%s%s\n", text, *note);
	warnings_free(&warnings);
	truncation_free(&truncation);
	symbolizer_free(symbolizer);
	dict_free(&dict);
	return text;
}

TEST(whole_stacks_need_no_note)
{
	begin();
	add("6.1.0 armv7l", NULL, NULL, 10);
	assert_string_equal(notes(), "");
}

static const char *advice(const char *by, const char *kernel, const char *path, const char *reason)
{
	begin();
	source = by;
	add(kernel, path, reason, 1);
	return notes();
}

TEST(each_library_gets_its_share_and_the_advice_of_its_architecture)
{
	const char *text;

	begin();
	add("6.1.0 armv7l", NULL, NULL, 140);
	add("6.1.0-arm64 aarch64", "/lib/libb.so", "rule", 10);
	add("6.1.0 armv7l", "/lib/liba.so", "rule", 20);
	add("5.10.0 armv5tel", "/lib/liba.so", "rule", 30);
	text = notes();
	assert_contains(text, "the stacks of 60 of 200 samples (30.00%) are truncated\n"
			      "25.00% truncated in liba.so: no unwind rule could be derived");
	assert_contains(text, "no compiler flag changes that\n5.00% truncated in libb.so:");
	assert_contains(text, ".cfi directives give one\n");
	assert_null(strstr(text, "unwind-tables"));
}

TEST(an_exception_in_libgcc_is_not_blamed_on_assembly)
{
	const char *text;

	begin();
	add("6.1.0-arm64 aarch64", "/lib/libgcc_s.so.1", "rule", 10);
	text = notes();
	assert_contains(text, "while it delivers an exception");
	assert_null(strstr(text, "assembly"));
}

TEST(the_module_is_recommended_only_where_it_was_not_used_and_would_walk)
{
	static const char *const reasons[] = { "copy", "hole", "altstack" };

	array_for_each(reason, reasons) {
		assert_contains(advice("perf", "6.1.0 ppc", "/bin/app", *reason), "; the module");
		assert_null(strstr(advice("perf", "6.1.0 x86_64", "/bin/app", *reason), "module"));
		assert_null(strstr(advice("perf", "6.1.0 ppc", "/bin/app", *reason), "prepare"));
	}
	assert_null(strstr(advice("kmod", "6.1.0 ppc", "/bin/app", "copy"), "module"));
	assert_contains(advice("kmod", "6.1.0 ppc", "/bin/app", "copy"), "fieldprof prepare");
}

TEST(only_code_that_has_no_frame_pointer_is_told_to_keep_one)
{
	assert_contains(advice("perf", "6.1.0 x86_64", "[anon]", "frameless"), "frame pointer");
	assert_null(strstr(advice("perf", "6.1.0 x86_64", "[anon]", "jit"), "frame pointer"));
}

TEST(only_a_file_is_to_be_left_in_place)
{
	assert_contains(advice("kmod", "6.1.0 ppc", "/bin/app", "file"), "leave it in place");
	assert_null(strstr(advice("kmod", "6.1.0 ppc", "[unknown]", "file"), "leave it"));
}

TEST(causes_below_one_percent_share_a_line)
{
	const char *text;

	begin();
	add("6.1.0 armv7l", NULL, NULL, 980);
	add("6.1.0 armv7l", "/bin/app", "depth", 10);
	add("6.1.0 armv7l", "/lib/ld.so", "rule", 1);
	add("6.1.0 armv7l", "/lib/libc.so", "stack", 9);
	text = notes();
	assert_contains(text, "1.00% truncated in app: the stack is deeper");
	assert_contains(text, "1.00% truncated for 2 small causes");
	assert_null(strstr(text, ".so"));
}

TEST(other_reasons_get_other_advice_and_only_the_largest_are_told)
{
	static const char *const reasons[] = { "rule", "new", "file", "stack", "depth", "jit" };
	const char *text;

	begin();
	array_for_each(reason, reasons)
		add("6.1.0 ppc", "/bin/app", *reason, reason - reasons + 1);
	text = notes();
	assert_contains(text, "app: the caller of generated code");
	assert_contains(text, "app: the stack is deeper");
	assert_contains(text, "app: the stack could not be read");
	assert_contains(text, "app: it could not be read");
	assert_contains(text, "app: the recording gives no reason");
	assert_contains(text, "4.76% truncated for 1 small cause,");
	assert_null(strstr(text, "unwind rule"));
}
