/* SPDX-License-Identifier: GPL-2.0 */
/* base/units.h: numbers, durations and dates as people write them. Parsers take the whole text. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <time.h>

#include "base/types.h"

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define DATE_TEXT_BYTES 32

u64 clock_ns(clockid_t clock);

/* Decimal digits only. */
bool parse_u64(const char *text, u64 *value);
/* The same, or hexadecimal after 0x. */
bool parse_number(const char *text, u64 *value);
/* "1e-6MB/s" or "100%": a number, and whatever follows it. */
bool parse_scale(const char *text, double *scale, const char **unit);
/* "64M", "64 MB" and "64MiB" are all 2^26. */
bool parse_size(const char *text, u64 *size);
/* "1.5s", "200ms", "2h"; also us, m, min, d and w. A bare number is seconds. */
bool parse_duration(const char *text, u64 *ns);
/* "2026-03-01", then optionally " 12:30", ":59" and "Z" or "+01:00". UTC by default. */
bool parse_date(const char *text, s64 *ns);
const char *format_date(s64 ns, char buffer[DATE_TEXT_BYTES]);

#endif
