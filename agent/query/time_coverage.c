// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "query/time_coverage.h"
#include "query/sort_key.h"

void dates_widen(struct dates *all, const struct dates *dates)
{
	if (!all->known)
		*all = *dates;
	if (!dates->known)
		return;
	all->start_ns = MIN(all->start_ns, dates->start_ns);
	all->end_ns = MAX(all->end_ns, dates->end_ns);
}

struct dates dates_of_piece(const struct window *piece, const struct window *whole,
			    struct dates dates)
{
	if (dates.end_ns) {
		dates.start_ns += (s64)(piece->start_ns - whole->start_ns);
		dates.end_ns = dates.start_ns + (s64)(piece->end_ns - piece->start_ns);
	}
	return dates;
}

static bool is_before(const struct uptime *a, const struct uptime *b)
{
	if (a->boot == b->boot)
		return a->ns < b->ns;
	return (COMPARE(a->boot_number, b->boot_number) ?: COMPARE(a->boot, b->boot)) < 0;
}

void coverage_add(struct coverage *coverage, const struct dict *dict, const struct window *window,
		  const struct dates *dates)
{
	struct uptime time = { .boot = dates->known ? ID_NONE : boot_id_of(dict, window) };

	dates_widen(&coverage->dates, dates);
	coverage->is_traced |= !!window->trace;
	coverage->longest_ns = MAX(coverage->longest_ns, window->end_ns - window->start_ns);
	if (!time.boot)
		return;
	time.boot_number = boot_number_of(dict, window);
	time.ns = window->start_ns;
	if (!coverage->first.boot || is_before(&time, &coverage->first))
		coverage->first = time;
	time.ns = window->end_ns;
	if (!coverage->last.boot || is_before(&coverage->last, &time))
		coverage->last = time;
}

int coverage_decimals(const struct coverage *coverage)
{
	if (coverage->is_traced)
		return 6;
	return coverage->longest_ns && coverage->longest_ns < NS_PER_S ? 3 : 0;
}

const char *coverage_edge(const struct coverage *coverage, enum edge edge, int decimals,
			  char buffer[DATE_TEXT_BYTES])
{
	const struct uptime *time = edge == EDGE_START ? &coverage->first : &coverage->last;
	const struct dates *dates = &coverage->dates;

	if (dates->known)
		return format_date_to(edge == EDGE_START ? dates->start_ns : dates->end_ns,
				      decimals, buffer);
	return time->boot ? format_uptime(time->ns, decimals, buffer) : NULL;
}

static void append_uptime(char **text, const char *before, const struct uptime *time, int decimals,
			  bool with_boot)
{
	char buffer[DATE_TEXT_BYTES];

	text_append(text, "%s%s", before, format_uptime(time->ns, decimals, buffer));
	if (with_boot && time->boot_number)
		text_append(text, " of boot %llu", time->boot_number);
}

char *coverage_text(const struct coverage *coverage)
{
	bool several = coverage->first.boot != coverage->last.boot;
	char from[DATE_TEXT_BYTES], to[DATE_TEXT_BYTES], *text = NULL;
	int decimals = coverage_decimals(coverage);

	if (coverage->dates.known)
		text_append(&text, "%s to %s",
			    format_date_to(coverage->dates.start_ns, decimals, from),
			    format_date_to(coverage->dates.end_ns, decimals, to));
	if (!coverage->first.boot)
		return text;
	append_uptime(&text, text ? ", and " : "", &coverage->first, decimals, several);
	append_uptime(&text, " to ", &coverage->last, decimals, true);
	text_append(&text, "%s (clock not set)",
		    several && !coverage->last.boot_number ? " of another boot" : "");
	return text;
}
