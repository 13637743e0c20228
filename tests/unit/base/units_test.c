// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "support/test.h"

/* From date -u -d 2026-03-01 +%s. */
#define MARCH_FIRST 1772323200LL

struct reading {
	const char *text;
	s64 value;
};

TEST(numbers_are_taken_whole_up_to_64_bits)
{
	static const char *const bad[] = {
		"", "-1", "+1", " 1", "1 ", "1.0", "0x", "0x0x1", "18446744073709551616", "1f"
	};
	u64 value;

	assert_true(parse_u64("18446744073709551615", &value) && value == U64_MAX);
	assert_true(parse_number("010", &value) && value == 10);
	assert_true(parse_number("0X1000000fF", &value) && value == (1ULL << 32) + 255);
	assert_false(parse_u64("0x10", &value));
	array_for_each(text, bad)
		assert_false(parse_number(*text, &value));
}

TEST(durations_take_every_unit)
{
	static const struct reading durations[] = {
		{ "7us", 7000 },
		{ "200ms", 200000000 },
		{ "1.5s", 1500000000 },
		{ ".1", 100000000 },
		{ "2 min", 120 * NS_PER_S },
		{ "2m", 120 * NS_PER_S },
		{ "2H", 7200 * NS_PER_S },
		{ "365d", 365 * NS_PER_S * 86400 },
		{ "1w", 7 * NS_PER_S * 86400 },
		{ "1h30m", 5400 * NS_PER_S },
		{ "1d 2h 3min 4.5s", 93784500 * NS_PER_MS },
		{ "2 hours", 7200 * NS_PER_S },
		{ "1 Minute", 60 * NS_PER_S },
		{ "5MS", 5 * NS_PER_MS },
	};
	u64 ns;

	array_for_each(duration, durations) {
		assert_true(parse_duration(duration->text, &ns));
		assert_int_equal(ns, duration->value);
	}
}

TEST(malformed_durations_are_refused)
{
	static const char *const bad[] = { "",	    "s",   "-1s",	  "1e3",  "0x10",
					   "inf",   "nan", "1..2",	  "1h30", "1,5",
					   "9999w", "1M",  "1h30M",	  "1m1h", "1s1s",
					   "1 2",   "1mo", "7000w 9999d", "1hs" };
	u64 ns;

	array_for_each(text, bad)
		assert_false(parse_duration(*text, &ns));
}

TEST(dates_are_utc_unless_they_give_an_offset)
{
	static const struct reading dates[] = {
		{ "2026-03-01", MARCH_FIRST },
		{ "2026-03-01 12:30", MARCH_FIRST + 45000 },
		{ "2026-03-01T12:30:59Z", MARCH_FIRST + 45059 },
		{ "2026-03-01 12:30 UTC", MARCH_FIRST + 45000 },
		{ "2026-03-01T00:00+01:00", MARCH_FIRST - 3600 },
		{ "2026-03-01 00:00:00 -0530", MARCH_FIRST + 19800 },
		{ "2038-01-19T03:14:08Z", 1LL << 31 },
	};
	s64 ns;

	setenv("TZ", "JST-9", 1);
	array_for_each(date, dates) {
		assert_true(parse_date(date->text, &ns));
		assert_int_equal(ns, date->value * NS_PER_S);
	}
}

TEST(a_date_may_have_slashes_or_a_fraction_or_be_seconds_since_1970)
{
	static const struct reading dates[] = {
		{ "2026/03/01", 0 },
		{ "2026/3/1 00:01", 60000 },
		{ "2026-03-01T00:00:20.500Z", 20500 },
		{ "2026-03-01 01:00:20,25+01:00", 20250 },
		{ "2026-03-01T00:00:00.0010000009", 1 },
		{ "@1772323201", 1000 },
		{ "@1772323200.75", 750 },
	};
	s64 ns;

	array_for_each(date, dates) {
		assert_true(parse_date(date->text, &ns));
		assert_int_equal(ns, MARCH_FIRST * NS_PER_S + date->value * NS_PER_MS);
	}
}

TEST(a_time_since_boot_reads_back)
{
	static const char *const bad[] = { "boot+", "boot+10:00", "boot+0:60:00", "boot+1M",
					   "10m" };
	char text[DATE_TEXT_BYTES];
	u64 ns;

	assert_string_equal(format_uptime(360061999999999, 3, text), "boot+100:01:01.999");
	assert_true(parse_uptime(text, &ns) && ns == 360061999 * NS_PER_MS);
	assert_true(parse_uptime("boot+1h30m", &ns) && ns == 5400 * NS_PER_S);
	array_for_each(wrong, bad)
		assert_false(parse_uptime(*wrong, &ns));
}

TEST(an_offset_has_hours_and_perhaps_minutes)
{
	static const struct {
		const char *text;
		s64 minutes;
	} good[] = { { "+05", 300 }, { "+0530", 330 }, { " -05:30", -330 }, { "-0001", -1 } };
	static const char *const bad[] = { "+", "+5", "+530", "+05:", "+05:61", "+0530x", "05:30" };
	s64 ns;

	array_for_each(offset, good) {
		assert_true(parse_date(test_printf("2026-03-01T00:00:00%s", offset->text), &ns));
		assert_int_equal(ns, (MARCH_FIRST - 60 * offset->minutes) * NS_PER_S);
	}
	array_for_each(text, bad)
		assert_false(parse_date(test_printf("2026-03-01T00:00:00%s", *text), &ns));
}

TEST(impossible_dates_are_refused)
{
	static const char *const bad[] = { "",
					   "2026-03",
					   "2026-02-29",
					   "2026-13-01",
					   "2026-03-01 24:00",
					   "2026-03-01 12",
					   "9999-01-01",
					   "2026-03-01 noon",
					   "2026-03-01T12:30:",
					   "2026/03-01",
					   "26-03-01",
					   "2026-03-01 12:30.5",
					   "@",
					   "@-1",
					   "@1772323200000" };
	s64 ns;

	array_for_each(text, bad)
		assert_false(parse_date(*text, &ns));
}

TEST(a_date_is_printed_as_the_second_that_holds_it)
{
	char text[DATE_TEXT_BYTES];

	assert_string_equal(format_date(MARCH_FIRST * 1000000000 - 1, text),
			    "2026-02-28T23:59:59Z");
	assert_string_equal(format_date(1000000000LL << 31, text), "2038-01-19T03:14:08Z");
	assert_string_equal(format_date(-1, text), "1969-12-31T23:59:59Z");
	assert_string_equal(format_date_to(-1, 3, text), "1969-12-31T23:59:59.999Z");
}

TEST(a_printed_date_reads_back)
{
	for (int i = 0; i < 200; i++) {
		s64 ns = (s64)(random_below(U32_MAX) * NS_PER_S), parsed;
		char text[DATE_TEXT_BYTES];

		assert_true(parse_date(format_date(ns, text), &parsed));
		assert_int_equal(parsed, ns);
	}
}
