// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/text.h"
#include "view/incident_text.h"

#define TENTH_NS (NS_PER_S / 10)

const char *incident_time(const struct incident *incident, char buffer[INCIDENT_TIME_BYTES])
{
	if (incident->boot_date_ns)
		return format_date(incident->boot_date_ns + (s64)incident->time_ns, buffer);
	format_uptime(incident->time_ns, 0, buffer);
	if (incident->boot_number)
		sprintf(buffer + strlen(buffer), " of boot %llu", incident->boot_number);
	return buffer;
}

const char *incident_kind_name(const struct dict *dict, const struct incident *incident)
{
	u32 by = dict_find_property(dict, incident->origin, "mark_by");

	if (incident_is_mark(incident))
		return by ? dict_string(dict, by) : "manual";
	return incident->kind == INCIDENT_OPEN_END ? "open" : "unclean";
}

const char *incident_basis_name(const struct incident *end)
{
	static const char names[][6] = { "exact", "dates", "flush" };

	return names[end->basis];
}

void incident_append_missing(char **text, const struct incident *end)
{
	bool is_exact = end->basis == MISSING_EXACT;
	/* A bound is rounded up. */
	u64 tenths = (end->missing_ns + (is_exact ? TENTH_NS / 2 : TENTH_NS - 1)) / TENTH_NS;

	text_append(text, "%s%.1f s missing", is_exact ? "" : "up to ", (double)tenths / 10);
}

/* Most of a long time may have passed without power. */
static void append_by_dates(char **text, const struct incident *end)
{
	u64 rest_ns = end->end_ns - end->time_ns;
	struct incident sudden = *end;

	text_append(text, " before the next boot");
	if (end->run.cause || rest_ns <= end->run.unsynced_ns)
		return;
	sudden.missing_ns -= rest_ns - end->run.unsynced_ns;
	text_append(text, "; if it went down at once, ");
	incident_append_missing(text, &sudden);
}

void incident_append_text(char **text, const struct dict *dict, const struct incident *incident)
{
	const char *own = dict_string(dict, incident->text);
	bool is_collector = incident->run.boot;

	if (incident_is_mark(incident)) {
		text_append(text, "%s", own);
		return;
	}
	text_append(text, "the %s ", is_collector ? "collector" : "recording");
	if (incident->kind == INCIDENT_OPEN_END) {
		text_append(text,
			    "was still running when its folder was copied, or was cut off with ");
	} else {
		text_append(text, "did not end cleanly (%s): ", own);
	}
	incident_append_missing(text, incident);
	if (incident->basis == MISSING_BY_DATES)
		append_by_dates(text, incident);
	if (incident->basis == MISSING_BY_FLUSH)
		text_append(text, ", or more if %s", is_collector ? "the board hung" : "cut short");
}
