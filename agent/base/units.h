/* SPDX-License-Identifier: GPL-2.0 */
/* base/units.h: numbers, durations and dates as people write them. Parsers take the whole text. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <time.h>

#include "base/types.h"

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define DATE_TEXT_BYTES 32
/* 2020. Clocks that nobody has set start in 1970, in 2000, or in a year of their maker's choice. */
#define EARLIEST_DATE_NS (1577836800 * (s64)NS_PER_S)

u64 clock_ns(clockid_t clock);

/* Decimal digits only. */
bool parse_u64(const char *text, u64 *value);
/* The same, or hexadecimal after 0x. */
bool parse_number(const char *text, u64 *value);
/* "1e-6MB/s" or "100%": a number, and whatever follows it. */
bool parse_scale(const char *text, double *scale, const char **unit);
/* "64M", "64 MB" and "64MiB" are all 2^26. */
bool parse_size(const char *text, u64 *size);
/* "1.5s", "200ms", "1h30m", "2 days"; also us, min and w. A bare number is seconds. */
bool parse_duration(const char *text, u64 *ns);
/* The next step for a user whose @text was refused as a duration. */
const char *duration_advice(const char *text);
/*
 * "2026-03-01" or "2026/03/01", then optionally " 12:30", ":59", ".5" and "Z" or "+01:00"; UTC by
 * default. Or "@" and seconds since 1970.
 */
bool parse_date(const char *text, s64 *ns);
/* "boot+01:30:00", or "boot+" and a duration. */
bool parse_uptime(const char *text, u64 *ns);

const char *format_date(s64 ns, char buffer[DATE_TEXT_BYTES]);
/* These give up to 9 @decimals of the second. */
const char *format_date_to(s64 ns, int decimals, char buffer[DATE_TEXT_BYTES]);
const char *format_uptime(u64 ns, int decimals, char buffer[DATE_TEXT_BYTES]);

/* Goes by the date that the clock gives for the boot's beginning. */
static inline bool clock_was_set(s64 date_ns, u64 boottime_ns)
{
	return date_ns - (s64)boottime_ns >= EARLIEST_DATE_NS;
}

#endif
