// SPDX-License-Identifier: GPL-2.0
#include "exchange/folded_reader.h"
#include "support/describe.h"
#include "support/test.h"

#define CLEAN "main;libc.so`operator new(int) 7\nmain;work 5\n"

/* The rows, or the error. */
static const char *import_bytes(const char *data, size_t len)
{
	FILE *file = fmemopen((char *)data, len, "r");
	struct window window;
	struct error err;
	struct dict dict;
	const char *text;

	dict_init(&dict);
	window_init(&window);
	if (folded_read(file, &(struct folded_options){ .period = 1 }, &dict, &window, &err))
		text = test_printf("%s", err.cause);
	else
		text = describe_rows(&dict, &window);
	window_free(&window);
	dict_free(&dict);
	fclose(file);
	return text;
}

static const char *import(const char *text)
{
	return import_bytes(text, strlen(text));
}

TEST(files_as_people_save_them_import_like_clean_ones)
{
	static const char *const files[] = {
		CLEAN,
		"\xef\xbb\xbfmain;work 5\r\n\r\nmain;libc.so`operator new(int) 7\r\n",
		"main;work 5\rmain;libc.so`operator new(int) 7",
		"# from a script\n main ; work\t2 \nmain;;work; 3\nidle 0.00\n"
		"main; libc.so ` operator new(int)   007\n",
	};

	array_for_each(file, files)
		assert_string_equal(import(*file), CLEAN);
}

TEST(counts_past_32_and_53_bits_are_exact)
{
	assert_string_equal(import("a 4294967296\nb 9007199254740992\na 5\nb 1\n"),
			    "a 4294967301\nb 9007199254740993\n");
	assert_contains(import("a 18446744073709551615\nb 1\n"), "line 2: the counts so far");
}

TEST(an_error_names_its_line)
{
	static const char *const lines[] = { "main",
					     "main -1",
					     "main 1.5.2",
					     "main .",
					     "42",
					     ";; 42",
					     "main 18446744073709551616" };

	array_for_each(line, lines)
		assert_contains(import(test_printf("a 1\r\n\r\n%s\r\n", *line)), "line 3: ");
	assert_contains(import_bytes("a\0 \0001\0", 6), "UTF-16");
}

TEST(what_a_recording_could_not_hold_is_refused)
{
	char *deep = test_printf("%*s 1", 2 * (FOLDED_MAX_DEPTH + 1), "");

	for (int i = 0; i < 2 * (FOLDED_MAX_DEPTH + 1); i++)
		deep[i] = "f;"[i % 2];
	assert_contains(import(deep), "deeper than 4096");
	assert_contains(import(deep + 2), "f;f 1\n");
	assert_contains(import(test_printf("a%*s 1", 65535, "z")), "a name of over 65535");
	assert_contains(import(test_printf("a%*s", 1 << 20, "1")), "longer than");
}

TEST(whatever_imports_gives_rows_that_import_the_same)
{
	int imported = 0;

	for (int round = 0; round < 300; round++) {
		char text[] = CLEAN;
		const char *rows;

		random_mutate((u8 *)text, strlen(text));
		rows = import_bytes(text, sizeof(text) - 1);
		if (!strncmp(rows, "line ", 5))
			continue;
		assert_string_equal(import(rows), rows);
		imported++;
	}
	assert_in_range(imported, 1, 299);
}
