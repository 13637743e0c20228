// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/incident_text.h"
#include "view/incident_notes.h"

#define MAX_NOTES 3 /* of one kind */
#define MAX_PATHS 3
/* A box holds minutes, in which the cause of a reset would be lost. */
#define LAST_SECONDS 5
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@"

/* As a shell would take it. */
static void append_word(char **text, const char *word)
{
	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		text_append(text, " %s", word);
		return;
	}
	text_append(text, " '");
	for (; *word; word++)
		if (*word == '\'')
			text_append(text, "'\\''");
		else
			text_append(text, "%c", *word);
	text_append(text, "'");
}

static void append_paths(char **text, const struct summary *summary)
{
	for (size_t i = 0; i < MIN(summary->paths.len, MAX_PATHS); i++)
		append_word(text, summary->paths.at[i]);
	if (summary->paths.len > MAX_PATHS)
		text_append(text, " ...");
}

static const char *board_of(const struct summary *summary, const struct incident *incident)
{
	struct window window = { .origin = incident->origin };

	return dict_string(summary->dict, identity_of(summary->dict, &window, "board"));
}

static bool has_several_boards(const struct summary *summary)
{
	name_vec boards = {};
	bool several;

	summary_facts(summary, "board", &boards);
	several = boards.len > 1;
	vec_free(&boards);
	return several;
}

static void append_place(char **text, const struct summary *summary,
			 const struct incident *incident)
{
	text_append(text, "%s", incident_time(incident, (char[INCIDENT_TIME_BYTES]){}));
	if (has_several_boards(summary))
		text_append(text, " on %s", board_of(summary, incident));
}

static void append_reset(char **text, const struct summary *summary, const struct incident *reset,
			 bool names_paths)
{
	text_append(text, "the board went down at ");
	append_place(text, summary, reset);
	text_append(text, " (%s)", dict_string(summary->dict, reset->text));
	if (summary->is_of_marks && u128_to_double(summary->duration_ns) <= 2e9 * LAST_SECONDS)
		return;
	text_append(text,
		    "; to see its last seconds: fieldprof report -g caller --since mark-%ds "
		    "--where 'mark=reset*'",
		    LAST_SECONDS);
	if (reset->boot_number)
		text_append(text, " --where boot=%llu", reset->boot_number);
	if (has_several_boards(summary)) {
		char *word = mem_printf("board=%s", board_of(summary, reset));

		text_append(text, " --where");
		append_word(text, word);
		free(word);
	}
	if (names_paths)
		append_paths(text, summary);
	else
		text_append(text, " FOLDER");
}

static void warn_of_one(const struct summary *summary, const struct incident *incident,
			bool names_paths, struct warnings *warnings)
{
	char *text = NULL;

	if (incident->kind == INCIDENT_RESET) {
		append_reset(&text, summary, incident, names_paths);
	} else {
		text_append(&text, "%s ", incident->end_ns > incident->time_ns ? "after" : "at");
		append_place(&text, summary, incident);
		text_append(&text, ", ");
		incident_append_text(&text, summary->dict, incident);
	}
	warn(warnings, "%s", text);
	free(text);
}

static void warn_of_kind(const struct summary *summary, enum incident_kind kind, bool names_paths,
			 struct warnings *warnings)
{
	size_t count = 0, more;
	double missing_s = 0;
	bool is_exact = true;

	for (size_t i = summary->incidents.len; i--;) {
		const struct incident *incident = &summary->incidents.at[i];

		if (incident->kind != kind)
			continue;
		if (++count <= MAX_NOTES) {
			warn_of_one(summary, incident, names_paths, warnings);
			continue;
		}
		missing_s += (double)incident->missing_ns / 1e9;
		is_exact &= incident->basis == MISSING_EXACT;
	}
	if (count <= MAX_NOTES)
		return;
	more = count - MAX_NOTES;
	if (kind == INCIDENT_RESET)
		warn(warnings, "and %zu more reset%s; 'fieldprof status --marks' lists them", more,
		     text_plural(more));
	else if (kind == INCIDENT_OPEN_END)
		warn(warnings, "the same holds for %zu more folder%s", more, text_plural(more));
	else
		warn(warnings,
		     "%zu more run%s did not end cleanly, with %s%.1f s missing; 'fieldprof status "
		     "--marks' lists them",
		     more, text_plural(more), is_exact ? "" : "up to ", missing_s);
}

void incident_notes_warn(const struct summary *summary, bool names_paths, struct warnings *warnings)
{
	warn_of_kind(summary, INCIDENT_RESET, names_paths, warnings);
	warn_of_kind(summary, INCIDENT_UNCLEAN_END, names_paths, warnings);
	warn_of_kind(summary, INCIDENT_OPEN_END, names_paths, warnings);
}

static struct u128 held_back(const struct summary *summary)
{
	vec_for_each(counter, &summary->counters)
		if (!strcmp(dict_string(summary->dict, counter->name), HELD_BACK_COUNTER))
			return counter->growth;
	return (struct u128){};
}

/* What a table with a row for each text does not show. */
static void append_caveats(char **text, const struct summary *summary)
{
	const struct incident *before = NULL;
	bool repeats = false, overlaps = false;
	struct id_table texts;

	id_table_init(&texts, sizeof(u32), sizeof(u32));
	vec_for_each(mark, &summary->incidents) {
		if (!incident_is_mark(mark))
			continue;
		repeats |= !id_table_add_new(&texts, &mark->text);
		overlaps |= before && before->boot == mark->boot && before->text != mark->text &&
			    before->end_ns > mark->start_ns;
		before = mark;
	}
	id_table_free(&texts);
	text_append(text, "; unmarked time is left out");
	if (repeats)
		text_append(text, "; marks with the same text are added up");
	if (overlaps)
		text_append(text, "; time that marks share counts for each");
}

char *incident_notes_of_marks(const struct summary *summary)
{
	const struct incident *last = NULL;
	char *text = NULL;
	bool any_threads = false;
	size_t count = 0;

	vec_for_each(mark, &summary->incidents) {
		any_threads |= mark->has_threads;
		count += incident_is_mark(mark);
		last = incident_is_mark(mark) ? mark : last;
	}
	if (last) {
		if (count > 1)
			text_append(&text, "%zu, the last ", count);
		text_append(&text, "'%s' at ", dict_string(summary->dict, last->text));
		append_place(&text, summary, last);
	}
	if (!u128_is_zero(held_back(summary)))
		text_append(&text, "%s%s held back", last ? "; " : "",
			    u128_text(held_back(summary)));
	if (!last)
		return text;
	if (summary->is_by_marks)
		append_caveats(&text, summary);
	if (summary->is_of_marks && any_threads)
		text_append(&text,
			    "; 'fieldprof report --threads' shows what each thread was doing");
	if (!summary->is_of_marks) {
		text_append(&text, "; to see %s: fieldprof report --sort mark,comm,symbol",
			    count > 1 ? "them" : "it");
		append_paths(&text, summary);
	}
	return text;
}

char *incident_notes_label(const struct dict *dict, const struct incident *incident)
{
	const char *own = dict_string(dict, incident->text);
	char *text = NULL;

	switch (incident->kind) {
	case INCIDENT_MARK:
		return mem_printf("mark '%s'", own);
	case INCIDENT_RESET:
		return mem_strdup(own);
	case INCIDENT_OPEN_END:
		return mem_strdup("still running, or cut off");
	default:
		text_append(&text, "unclean end (%s): ", own);
		incident_append_missing(&text, incident);
		return text;
	}
}
