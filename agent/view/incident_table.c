// SPDX-License-Identifier: GPL-2.0
#include "view/incident_text.h"
#include "view/incident_table.h"

/* A blank if it is empty. */
static void add_text(struct result_table *results, const char *text)
{
	if (*text)
		result_table_add_text(results, text);
	else
		result_table_add_blank(results);
}

static void add_seconds(struct result_table *results, bool known, u64 ns)
{
	if (known)
		result_table_add(results, "%.3f", (double)ns / 1e9);
	else
		result_table_add_blank(results);
}

static void add_row(struct result_table *results, const struct incident *incident,
		    const struct dict *dict)
{
	bool is_mark = incident_is_mark(incident);
	char date[DATE_TEXT_BYTES] = "";

	if (incident->boot_date_ns)
		format_date_to(incident->boot_date_ns + (s64)incident->time_ns, 3, date);
	add_text(results, date);
	add_text(results, dict_string(dict, dict_find_property(dict, incident->origin, "board")));
	result_table_add_count(results, incident->boot_number, u128_from(incident->boot_number));
	add_seconds(results, true, incident->time_ns);
	add_text(results, incident_kind_name(dict, incident));
	add_text(results, dict_string(dict, incident->text));
	add_seconds(results, is_mark, incident->end_ns - incident->start_ns);
	add_seconds(results, !is_mark, incident->missing_ns);
	add_text(results, is_mark ? "" : incident_basis_name(incident));
}

void incident_table_fill(struct result_table *results, const incident_vec *incidents,
			 const struct dict *dict)
{
	static const struct {
		char name[11];
		bool numeric;
	} columns[] = {
		{ "date", false },    { "board", false },    { "boot", true },
		{ "uptime_s", true }, { "kind", false },     { "text", false },
		{ "held_s", true },   { "missing_s", true }, { "missing_by", false },
	};

	array_for_each(column, columns)
		result_table_add_column(results, NULL, column->name, column->numeric);
	vec_for_each(incident, incidents)
		add_row(results, incident, dict);
}
