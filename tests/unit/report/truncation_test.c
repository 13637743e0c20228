// SPDX-License-Identifier: GPL-2.0
#include "report/truncation.h"
#include "support/test.h"

static struct dict dict;
static struct namer *namer;
static struct truncation truncation;

static void begin(void)
{
	static const name_vec no_sysroots;

	dict_init(&dict);
	namer = namer_new(&dict, &no_sysroots, NULL);
	truncation_init(&truncation, &dict);
}

/* With no @reason, the stack is whole. */
static void add(const char *kernel, const char *path, const char *reason, u64 samples)
{
	struct window window = { .origin = dict_add_property(&dict, ID_NONE, "kernel", kernel) };
	struct row row = { .samples = samples };

	if (reason) {
		struct frame marker = { .kind = FRAME_TRUNCATED,
					.binary = dict_add_binary(&dict, path, ""),
					.name = dict_add_string(&dict, reason) };

		row.key.stack = dict_add_stack(&dict, ID_NONE,
					       table_add(&dict.tables[DICT_FRAME], &marker));
	}
	for (int depth = 0; depth < 3; depth++)
		row.key.stack = dict_add_stack(&dict, row.key.stack,
					       dict_add_named_frame(&dict, ID_NONE, "f"));
	truncation_add(&truncation, &(struct place){ &dict, namer, &window, &row, ID_NONE });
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
	namer_free(namer);
	dict_free(&dict);
	return text;
}

TEST(whole_stacks_need_no_note)
{
	begin();
	add("6.1.0 armv7l", NULL, NULL, 10);
	assert_string_equal(notes(), "");
}

TEST(each_library_gets_its_share_and_the_flag_of_its_architecture)
{
	begin();
	add("6.1.0 armv7l", NULL, NULL, 140);
	add("6.1.0-arm64 aarch64", "/lib/libb.so", "rule", 10);
	add("6.1.0 armv7l", "/lib/liba.so", "rule", 20);
	add("5.10.0 armv5tel", "/lib/liba.so", "rule", 30);
	assert_string_equal(notes(), "the stacks of 60 of 200 samples (30.00%) are truncated\n"
				     "25.00% truncated in liba.so: it has no unwind rule there; "
				     "build it with -funwind-tables\n"
				     "5.00% truncated in libb.so: it has no unwind rule there; "
				     "build it with -fasynchronous-unwind-tables\n");
}

TEST(other_reasons_get_other_advice_and_only_the_largest_are_told)
{
	static const char *const reasons[] = { "rule", "new", "file", "stack", "depth", "jit" };
	const char *text;

	begin();
	array_for_each(reason, reasons)
		add("6.1.0 ppc", "/bin/app", *reason, reason - reasons + 1);
	text = notes();
	assert_contains(text, "app: generated code");
	assert_contains(text, "app: the stack is deeper");
	assert_contains(text, "app: the stack was corrupt");
	assert_contains(text, "app: it could not be read");
	assert_contains(text, "app: the recording gives no reason");
	assert_contains(text, "in 1 more place");
	assert_null(strstr(text, "unwind-tables"));
}
