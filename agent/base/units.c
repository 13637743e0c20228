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
#define UPTIME_PREFIX "boot+"
#define MAX_SECONDS ((1ULL << 62) / NS_PER_S)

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

/* In full, a unit may also end in "s". Pointers here would each cost a relocation. */
static const struct {
	char letters[4];
	char abbreviation[8];
	char word[12];
	u64 ns;
} time_units[] = {
	{ "us", "usec", "microsecond", 1000 },	  { "ms", "msec", "millisecond", NS_PER_MS },
	{ "s", "sec", "second", NS_PER_S },	  { "m", "min", "minute", 60 * NS_PER_S },
	{ "h", "hr", "hour", 3600 * NS_PER_S },	  { "d", "day", "day", 86400 * NS_PER_S },
	{ "w", "wk", "week", 604800 * NS_PER_S },
};

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && !strncasecmp(text, word, len);
}

/* Returns 0 if there is no such unit. "M" is months to systemd, and minutes to others. */
static u64 time_unit_ns(const char *text, size_t len)
{
	size_t stem = len - (len && tolower((u8)text[len - 1]) == 's');

	if (len == 1 && *text == 'M')
		return 0;
	array_for_each(unit, time_units)
		if (is_word(text, len, unit->letters) || is_word(text, stem, unit->abbreviation) ||
		    is_word(text, stem, unit->word))
			return unit->ns;
	return 0;
}

static size_t count_letters(const char *text)
{
	size_t len = 0;

	while (isalpha((u8)text[len]))
		len++;
	return len;
}

bool parse_duration(const char *text, u64 *ns)
{
	u64 sum = 0, last_unit_ns = U64_MAX;

	do {
		char *end;
		double value = strtod(text, &end);
		const char *unit = end + strspn(end, " ");
		size_t len = count_letters(unit);
		u64 unit_ns = !*unit && last_unit_ns == U64_MAX ? NS_PER_S :
								  time_unit_ns(unit, len);

		if (end == text || end != text + strspn(text, DIGITS ".") || !unit_ns ||
		    unit_ns >= last_unit_ns || (double)sum + value * (double)unit_ns >= 0x1p62)
			return false;
		sum += (u64)(value * (double)unit_ns + 0.5);
		last_unit_ns = unit_ns;
		text = unit + len + strspn(unit + len, " ");
	} while (*text);
	*ns = sum;
	return true;
}

const char *duration_advice(const char *text)
{
	for (const char *at = strchr(text, 'M'); at; at = strchr(at + 1, 'M'))
		if (at > text && !isalpha((u8)at[-1]) && !isalpha((u8)at[1]))
			return "M could be minutes or months: write m for minutes, or 30d for a month.";
	return "Write a time as in 500ms, 1.5s or 1h30m. The units are us, ms, s, m, h, d and w.";
}

/* Takes ".5" or ",5", if that is what *@text begins with. */
static u64 take_fraction_ns(const char **text)
{
	u64 ns = 0, digit_ns = NS_PER_S;

	if ((**text != '.' && **text != ',') || !isdigit((u8)(*text)[1]))
		return 0;
	for (++*text; isdigit((u8) * *text); ++*text) {
		digit_ns /= 10;
		ns += (u64)(**text - '0') * digit_ns;
	}
	return ns;
}

/* Takes the digits that *@text begins with. */
static bool take_number(const char **text, u64 max, u64 *value)
{
	size_t digits = strspn(*text, DIGITS);

	*value = strtoull(*text, NULL, 10);
	*text += digits;
	return digits && *value <= max;
}

static bool parse_seconds(const char *text, u64 max, u64 *ns)
{
	if (!take_number(&text, max, ns))
		return false;
	*ns = *ns * NS_PER_S + take_fraction_ns(&text);
	return !*text;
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
	u64 fraction_ns = 0;
	struct tm date = {};
	s64 seconds;
	long offset;
	int day;

	if (*text == '@')
		return parse_seconds(text + 1, MAX_SECONDS, (u64 *)ns);
	if (strspn(text, DIGITS) != 4)
		return false;
	text = strptime(text, text[4] == '/' ? "%Y/%m/%d" : "%Y-%m-%d", &date);
	if (text && *text && strchr("Tt ", *text) && isdigit((u8)text[1])) {
		text = strptime(text + 1, "%H:%M", &date);
		if (text && *text == ':') {
			text = strptime(text, ":%S", &date);
			fraction_ns = text ? take_fraction_ns(&text) : 0;
		}
	}
	if (!text || !parse_offset(text, &offset))
		return false;

	day = date.tm_mday;
	seconds = timegm(&date);
	/* timegm() would take 31 February for a day in March. */
	return date.tm_mday == day && seconds != -1 &&
	       !__builtin_mul_overflow(seconds - offset, (s64)NS_PER_S, ns) &&
	       !__builtin_add_overflow(*ns, fraction_ns, ns);
}

bool parse_uptime(const char *text, u64 *ns)
{
	u64 hours, minutes;

	if (strncasecmp(text, UPTIME_PREFIX, strlen(UPTIME_PREFIX)) != 0)
		return false;
	text += strlen(UPTIME_PREFIX);
	if (!strchr(text, ':'))
		return parse_duration(text, ns);
	if (!take_number(&text, MAX_SECONDS / 3600 - 1, &hours) || *text++ != ':' ||
	    !take_number(&text, 59, &minutes) || *text++ != ':' || !parse_seconds(text, 59, ns))
		return false;
	*ns += (hours * 60 + minutes) * 60 * NS_PER_S;
	return true;
}

/* Digits are cut off, not rounded, so that a time is in the second that it is shown in. */
static const char *end_time(char buffer[DATE_TEXT_BYTES], u64 fraction_ns, int decimals,
			    const char *zone)
{
	size_t len = strlen(buffer);
	char fraction[16];

	snprintf(fraction, sizeof(fraction), ".%09llu", fraction_ns % NS_PER_S);
	snprintf(buffer + len, DATE_TEXT_BYTES - len, "%.*s%s", decimals ? decimals + 1 : 0,
		 fraction, zone);
	return buffer;
}

const char *format_date_to(s64 ns, int decimals, char buffer[DATE_TEXT_BYTES])
{
	s64 rest_ns = ns % (s64)NS_PER_S;
	time_t seconds = ns / (s64)NS_PER_S - (rest_ns < 0);
	struct tm date = {};

	gmtime_r(&seconds, &date);
	strftime(buffer, DATE_TEXT_BYTES, "%Y-%m-%dT%H:%M:%S", &date);
	return end_time(buffer, rest_ns + (s64)NS_PER_S, decimals, "Z");
}

const char *format_date(s64 ns, char buffer[DATE_TEXT_BYTES])
{
	return format_date_to(ns, 0, buffer);
}

const char *format_uptime(u64 ns, int decimals, char buffer[DATE_TEXT_BYTES])
{
	u64 seconds = ns / NS_PER_S;

	snprintf(buffer, DATE_TEXT_BYTES, UPTIME_PREFIX "%02llu:%02llu:%02llu", seconds / 3600,
		 seconds / 60 % 60, seconds % 60);
	return end_time(buffer, ns, decimals, "");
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
