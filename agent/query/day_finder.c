// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "query/day_finder.h"

static s64 last_time_until(s64 of_day_ns, s64 date_ns)
{
	return date_ns - time_of_day_ns(time_of_day_ns(date_ns) - of_day_ns);
}

static s64 first_time_since(s64 of_day_ns, s64 date_ns)
{
	return date_ns + time_of_day_ns(of_day_ns - time_of_day_ns(date_ns));
}

/* A date within a day of the ends of 64 bits has no room for another beside it. */
static bool is_usable_date(s64 ns)
{
	return ns > -(LLONG_MAX - NS_PER_DAY) && ns < LLONG_MAX - NS_PER_DAY;
}

/* A time of day lies within a day of the date at the other end. */
static void follow_date(struct selection *selection)
{
	struct time_spec *since = &selection->since, *until = &selection->until;

	if (since->kind == TIME_SPEC_DATE && until->kind == TIME_SPEC_OF_DAY &&
	    is_usable_date(since->ns))
		*until = (struct time_spec){ TIME_SPEC_DATE,
					     first_time_since(until->ns, since->ns) };
	if (since->kind == TIME_SPEC_OF_DAY && until->kind == TIME_SPEC_DATE &&
	    is_usable_date(until->ns))
		*since =
			(struct time_spec){ TIME_SPEC_DATE, last_time_until(since->ns, until->ns) };
}

bool day_finder_init(struct day_finder *finder, struct selection *selection, struct dict *dict)
{
	follow_date(selection);
	*finder = (struct day_finder){
		.selection = selection,
		.dict = dict,
		.time = selection->since.kind == TIME_SPEC_OF_DAY ? &selection->since :
								    &selection->until,
		.date_ns = EARLIEST_DATE_NS,
		.distance_ns = LLONG_MAX,
	};
	return finder->time->kind == TIME_SPEC_OF_DAY;
}

static void offer(struct day_finder *finder, s64 date_ns, s64 distance_ns)
{
	if (distance_ns > finder->distance_ns)
		return;
	if (distance_ns < finder->distance_ns || date_ns > finder->date_ns)
		finder->date_ns = date_ns;
	finder->distance_ns = distance_ns;
}

/* A clock that was never set counts too, as programs on the board have printed what it read. */
static void add_window(struct day_finder *finder, const struct window *window,
		       const struct dates *dates)
{
	struct row_frame place = { .dict = finder->dict, .window = window };
	s64 date_ns;

	if (!dates->end_ns || !is_usable_date(dates->start_ns) || !is_usable_date(dates->end_ns) ||
	    !selection_takes_origin(finder->selection, &place))
		return;
	date_ns = last_time_until(finder->time->ns, dates->end_ns);
	if (date_ns >= dates->start_ns)
		finder->is_ambiguous |= (!finder->distance_ns && date_ns != finder->date_ns) ||
					date_ns - NS_PER_DAY >= dates->start_ns;
	offer(finder, date_ns, MAX(dates->start_ns - date_ns, 0));
	offer(finder, date_ns + NS_PER_DAY, date_ns + NS_PER_DAY - dates->end_ns);
}

int day_finder_take(void *finder, const struct window *window, const struct dates *dates,
		    struct error *err)
{
	add_window(finder, window, dates);
	return 0;
}

void day_finder_finish(struct day_finder *finder, struct warnings *warnings)
{
	char date[DATE_TEXT_BYTES];

	*finder->time = (struct time_spec){ TIME_SPEC_DATE, finder->date_ns };
	follow_date(finder->selection);
	if (finder->is_ambiguous)
		warn(warnings, "that time of day was recorded on several days; taking the last, %s",
		     format_date(finder->date_ns, date));
}
