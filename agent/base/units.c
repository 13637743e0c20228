// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

#define DIGITS "0123456789"

u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static bool parse_digits(const char *text, const char *digits, int base, u64 *value)
{
	if (!*text || text[strspn(text, digits)])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, base);
	return !errno;
}

bool parse_u64(const char *text, u64 *value)
{
	return parse_digits(text, DIGITS, 10, value);
}

bool parse_number(const char *text, u64 *value)
{
	if (!strncasecmp(text, "0x", 2))
		return parse_digits(text + 2, DIGITS "abcdefABCDEF", 16, value);
	return parse_u64(text, value);
}

bool parse_scale(const char *text, double *scale, const char **unit)
{
	char *end;

	*scale = strtod(text, &end);
	*unit = end + strspn(end, " ");
	/* "1,5MB" is not one ",5MB". */
	return end != text && isfinite(*scale) && *end != ',' && *end != '.';
}

bool parse_duration(const char *text, u64 *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "us", 1e3 },	 { "ms", 1e6 },	   { "s", 1e9 },
		{ "", 1e9 },	 { "m", 60e9 },	   { "min", 60e9 },
		{ "h", 3600e9 }, { "d", 86400e9 }, { "w", 604800e9 },
	};
	char *end;
	double value = strtod(text, &end);

	if (end == text || end != text + strspn(text, DIGITS "."))
		return false;
	end += strspn(end, " ");
	array_for_each(unit, units) {
		if (strcasecmp(end, unit->name) != 0 || value * unit->ns >= 0x1p62)
			continue;
		*ns = (u64)(value * unit->ns + 0.5);
		return true;
	}
	return false;
}

/* musl's strptime() has no %z. */
static bool parse_offset(const char *text, long *seconds)
{
	struct tm zone = {};
	const char *end;
	size_t digits;

	*seconds = 0;
	text += strspn(text, " ");
	if (!*text || !strcasecmp(text, "Z") || !strcasecmp(text, "UTC"))
		return true;
	digits = strspn(text + 1, DIGITS);
	if (!strchr("+-", *text) || (digits != 2 && digits != 4))
		return false;
	end = strptime(text + 1, digits == 4 ? "%H%M" : text[3] ? "%H:%M" : "%H", &zone);
	*seconds = (*text == '-' ? -60L : 60L) * (zone.tm_hour * 60 + zone.tm_min);
	return end && !*end;
}

bool parse_date(const char *text, s64 *ns)
{
	struct tm date = {};
	s64 seconds;
	long offset;
	int day;

	text = strptime(text, "%Y-%m-%d", &date);
	if (text && *text && strchr("Tt ", *text) && isdigit((u8)text[1])) {
		text = strptime(text + 1, "%H:%M", &date);
		if (text && *text == ':')
			text = strptime(text, ":%S", &date);
	}
	if (!text || !parse_offset(text, &offset))
		return false;

	day = date.tm_mday;
	seconds = timegm(&date);
	/* timegm() would take 31 February for a day in March. */
	return date.tm_mday == day && seconds != -1 &&
	       !__builtin_mul_overflow(seconds - offset, (s64)NS_PER_S, ns);
}

const char *format_date(s64 ns, char buffer[DATE_TEXT_BYTES])
{
	time_t seconds = ns / (s64)NS_PER_S - (ns % (s64)NS_PER_S < 0);
	struct tm date = {};

	gmtime_r(&seconds, &date);
	strftime(buffer, DATE_TEXT_BYTES, "%Y-%m-%dT%H:%M:%SZ", &date);
	return buffer;
}

bool parse_size(const char *text, u64 *size)
{
	static const char prefixes[] = "KkMmGg";
	const char *unit, *prefix;
	double value;

	if (!parse_scale(text, &value, &unit) || value < 0)
		return false;
	prefix = *unit ? strchr(prefixes, *unit) : NULL;
	if (prefix) {
		value *= (double)(1ULL << (10 * (1 + (prefix - prefixes) / 2)));
		unit += strcasecmp(unit + 1, "iB") ? 1 : 2;
	}
	if (value >= 0x1p62 || (*unit && strcasecmp(unit, "B") != 0))
		return false;
	*size = (u64)value;
	return true;
}
