// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "query/time_spec.h"

#define DIGITS "0123456789"

static bool is_bare_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS ".")];
}

/* As journalctl does, it takes "-2h" and "2h ago" too. */
static bool parse_age(const char *text, u64 *ns)
{
	size_t sign = *text == '-', tail = text_ends_with(text, " ago") ? strlen(" ago") : 0;
	char *duration = mem_strndup(text + sign, strlen(text) - sign - tail);
	bool sound = !is_bare_number(duration) && parse_duration(duration, ns);

	free(duration);
	return sound;
}

/* "mark", "mark-5s" or "mark+1s". */
static bool parse_from_mark(const char *text, s64 *ns)
{
	const char *sign = text + strnlen(text, strlen("mark"));
	u64 distance_ns = 0;

	if (strncasecmp(text, "mark", strlen("mark")) != 0 ||
	    (*sign && (!strchr("+-", *sign) || !parse_duration(sign + 1, &distance_ns))))
		return false;
	*ns = *sign == '-' ? -(s64)distance_ns : (s64)distance_ns;
	return true;
}

/* Takes whatever may follow the day in a date. */
static bool parse_time_of_day(const char *text, s64 *ns)
{
	char *date = mem_printf("1970-01-03T%s", text);
	bool sound = parse_date(date, ns);

	free(date);
	return sound;
}

static int refuse(const char *text, struct error *err)
{
	size_t digits = strspn(text, DIGITS);
	const char *rest = text + digits, *cause = NULL;
	const char *advice =
		"Write 2026-03-01, '2026-03-01 12:30', 2026-03-01T12:30:00.5+01:00, "
		"12:30:00.512, @SECONDS, boot+10m, mark-5s, or 1h30m to count back from the end.";

	if (*text == '@') {
		cause = "@ takes seconds since 1970, not milliseconds";
	} else if (digits == 4 && *rest && strchr("-/", *rest)) {
		cause = "there is no such day or time, or its zone is not Z or an offset";
	} else if (digits && digits <= 2 && *rest && strchr("-/.", *rest) && isdigit((u8)rest[1]) &&
		   strchr(rest + 1, *rest)) {
		cause = "day, month and year could be in any order; put the whole year first";
	} else if (digits && *rest == ':') {
		cause = "there is no such time of day, or its zone is not Z or an offset";
	} else if (is_bare_number(text)) {
		cause = "a bare number could be a year, a date or seconds";
	} else if (isdigit((u8)text[*text == '-'])) {
		advice = duration_advice(text);
	}
	error_describe(err, -EINVAL, "'%s' is neither a date nor a duration%s%s", text,
		       cause ? ": " : "", cause ?: "");
	return error_advise(err, "%s", advice);
}

int time_spec_parse(struct time_spec *time, const char *text, struct error *err)
{
	s64 date_ns;
	u64 ns;

	if (parse_date(text, &date_ns))
		*time = (struct time_spec){ TIME_SPEC_DATE, date_ns };
	else if (parse_time_of_day(text, &date_ns))
		*time = (struct time_spec){ TIME_SPEC_OF_DAY, time_of_day_ns(date_ns) };
	else if (parse_uptime(text, &ns))
		*time = (struct time_spec){ TIME_SPEC_AFTER_BOOT, (s64)ns };
	else if (parse_from_mark(text, &date_ns))
		*time = (struct time_spec){ TIME_SPEC_FROM_MARK, date_ns };
	else if (parse_age(text, &ns))
		*time = (struct time_spec){ TIME_SPEC_BEFORE_END, -(s64)ns };
	else
		return refuse(text, err);
	return 0;
}

ONE_COPY s64 time_of_day_ns(s64 date_ns)
{
	return (date_ns % NS_PER_DAY + NS_PER_DAY) % NS_PER_DAY;
}
