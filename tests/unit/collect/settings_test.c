// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "collect/settings.h"
#include "support/files.h"
#include "support/test.h"

static struct settings *load(const char *text, const config_vec *flags, struct warnings *warnings)
{
	struct settings *settings;
	struct error err;

	put_text("conf", text);
	settings = settings_load("conf", flags ?: &(config_vec){}, warnings, &err);
	if (!settings)
		fail_msg("%s", err.cause);
	return settings;
}

static const char *refusal(const char *text)
{
	struct error err;

	put_text("conf", text);
	assert_null(settings_load("conf", &(config_vec){}, NULL, &err));
	return test_printf("%s", err.cause);
}

TEST(the_defaults_are_97_hz_with_stacks_a_minute_and_16_megabytes)
{
	struct settings *settings = load("# nothing\n", NULL, NULL);

	assert_int_equal(settings->hz, 97);
	assert_true(settings->stacks);
	assert_int_equal(settings->window_ns, 60 * NS_PER_S);
	assert_int_equal(settings->memory_bytes, 16 << 20);
	assert_int_equal(settings->quota_bytes + settings->flush_ns, 0);
	settings_free(settings);
}

TEST(line_endings_case_spacing_quotes_and_comments_do_not_matter)
{
	static const char *const texts[] = {
		"quota=2M\nboard-id=a#1\nlabel=site=x y\nstacks=no",
		"\xef\xbb\xbfQUOTA = 2 MiB\r\nBoard_ID\t=\ta#1 # it's\r\n\r\nlabel = site = x y\r\n"
		"Stacks = OFF\r\n",
		"; old\r  quota = 2048kb\rboard-id =\xc2\xa0'a#1'\rlabel = \"site=x y\"  \rstacks = 0\r",
	};

	array_for_each(text, texts) {
		struct warnings warnings = {};
		struct settings *settings = load(*text, NULL, &warnings);

		assert_int_equal(settings->quota_bytes, 2 << 20);
		assert_text(settings->board_id, "a#1");
		assert_int_equal(settings->labels.len, 1);
		assert_text(*settings->labels.at, "site=x y");
		assert_false(settings->stacks);
		assert_int_equal(warnings.texts.len, 0);
		settings_free(settings);
	}
}

TEST(waits_and_command_lines_are_off_until_asked_for)
{
	struct settings *plain = load("", NULL, NULL);
	struct settings *both = load("Off_CPU = yes\nargs = on\n", NULL, NULL);

	assert_false(plain->off_cpu || plain->args);
	assert_true(both->off_cpu && both->args);
	assert_contains(refusal("stacks = no\noff-cpu = yes"), "conf:2: off-cpu needs call stacks");
	assert_contains(refusal("off-cpu = yes\nstacks = no"), "conf:2: off-cpu needs call stacks");
	assert_contains(refusal("args = all"), "conf:1: expected yes or no");
	settings_free(plain);
	settings_free(both);
}

TEST(a_mistake_names_its_line)
{
	assert_contains(refusal("\r\n\r\nwindow = soon\r\n"), "conf:3: expected a window");
	assert_contains(refusal("\r\rquota 64M"), "conf:3: write KEY = VALUE");
	assert_contains(refusal("quota = 64"), "conf:1: expected a quota");
	assert_contains(refusal("quota = 1,5M"), "conf:1: expected a quota");
	assert_contains(refusal("quota = 64Mi"), "conf:1: expected a quota");
	assert_contains(refusal("memory = 1M"), "conf:1: expected a memory limit");
	assert_contains(refusal("#\ndir ="), "conf:2: dir needs a value");
	assert_contains(refusal("freq = 9\ncount = 100000"),
			"conf:2: this setting conflicts with conf:1");
	assert_contains(refusal("label = a=1\nlabel = a = 2"),
			"conf:2: this setting conflicts with conf:1");
	assert_contains(refusal("label = a"), "conf:1: expected KEY=VALUE");
	assert_contains(refusal("counter = board:khz_n=/x"), "conf:1: expected a name");
	assert_contains(refusal("on-file = scp 'a b"), "conf:1: expected a command");
}

TEST(a_file_of_zeroes_or_utf_16_is_not_taken_for_an_empty_one)
{
	struct error err;

	put_file("conf", "#\0\n\0d\0", 6);
	assert_null(settings_load("conf", &(config_vec){}, NULL, &err));
	assert_contains(err.cause, "save it as UTF-8");
}

TEST(an_unknown_key_only_warns)
{
	struct warnings warnings = {};
	struct settings *settings = load("qouta = 1M\nfreq = 11\n", NULL, &warnings);

	assert_int_equal(settings->hz, 11);
	assert_int_equal(warnings.texts.len, 1);
	assert_text(*warnings.texts.at,
		    "conf:1: ignored the unknown key 'qouta'; did you mean 'quota'?");
	warnings_free(&warnings);
	settings_free(settings);
}

TEST(flags_override_the_file_and_labels_by_their_key)
{
	config_vec flags = {};
	struct settings *settings;

	config_add(&flags, "freq", "5", "--freq");
	config_add(&flags, "label", "a=flag", "--label");
	settings = load("count = 100000\nlabel = a=file\nlabel = ab=file\n", &flags, NULL);
	assert_int_equal(settings->hz, 5);
	assert_int_equal(settings->period, 0);
	assert_int_equal(settings->labels.len, 2);
	assert_text(settings->labels.at[0], "a=flag");
	assert_text(settings->labels.at[1], "ab=file");
	settings_free(settings);
	config_free(&flags);
}

TEST(a_command_is_split_at_spaces_outside_quotes)
{
	struct settings *settings = load("on-file = 'my tool'  -m \"a # b\" $x;y\n", NULL, NULL);

	assert_int_equal(settings->on_file.len, 4);
	assert_text(settings->on_file.at[0], "my tool");
	assert_text(settings->on_file.at[2], "a # b");
	assert_text(settings->on_file.at[3], "$x;y");
	settings_free(settings);
}

TEST(a_file_past_the_limits_is_refused_at_the_line_that_passes_them)
{
	char *lines = until_test_ends(mem_zalloc(1 << 20, 1)), *end = lines;

	assert_contains(refusal(test_printf("\ndir = %16379s", "x")),
			"conf:2: the line is longer than 16384");
	for (int i = 0; i < 2000; i++)
		end += sprintf(end, "label = key%d=1\n", i);
	assert_contains(refusal(lines), "conf:1025: more than 1024");
}

TEST(each_of_a_run_of_carriage_returns_ends_a_line)
{
	assert_contains(refusal("\r\r\r\r#\r\r\n?"), "conf:6: ");
}
