// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "query/selection.h"
#include "query/wildcard.h"
#include "query/window_cutter.h"

static void add_value(struct condition *condition, const char *value)
{
	bool is_symbol = HAS_FRAME_KEYS && condition->key.kind == KEY_SYMBOL;

	vec_for_each(old, &condition->values)
		if (!strcmp(*old, value))
			return;
	vec_push(&condition->values, mem_strdup(value));
	vec_push(&condition->patterns, wildcard_pattern(value, is_symbol));
}

static int add_condition(struct selection *selection, const char *name, const char *value,
			 struct error *err)
{
	struct condition added = {};
	int ret = key_parse(&added.key, name, err);

	if (ret)
		return ret;
	vec_for_each(old, &selection->conditions) {
		if (!strcmp(old->key.name, added.key.name)) {
			free(added.key.name);
			add_value(old, value);
			return 0;
		}
	}
	add_value(&added, value);
	vec_push(&selection->conditions, added);
	return 0;
}

int selection_add(struct selection *selection, const char *text, struct error *err)
{
	char *copy = mem_strdup(text), *value = copy;
	const char *name = text_trim(strsep(&value, "="));
	int ret;

	if (!value)
		ret = error_set(err, -EINVAL, "a selection is KEY=VALUE, not '%s'", text);
	else if (!strcasecmp(name, "since"))
		ret = time_spec_parse(&selection->since, text_trim(value), err);
	else if (!strcasecmp(name, "until"))
		ret = time_spec_parse(&selection->until, text_trim(value), err);
	else
		ret = add_condition(selection, name, text_trim(value), err);
	free(copy);
	return ret;
}

int selection_check(const struct selection *selection, struct error *err)
{
	const struct time_spec *since = &selection->since, *until = &selection->until;

	if (since->kind != until->kind)
		return 0;
	/* Times of day may have midnight between them. */
	if (since->ns <= until->ns ||
	    (since->kind == TIME_SPEC_OF_DAY && since->ns - until->ns >= NS_PER_DAY / 2))
		return 0;
	error_describe(err, -EINVAL, "--since is later than --until");
	return error_advise(err, "Swap them. A duration counts back from the recording's end.");
}

void selection_free(struct selection *selection)
{
	vec_for_each(condition, &selection->conditions) {
		free(condition->key.name);
		string_vec_free(&condition->values);
		string_vec_free(&condition->patterns);
	}
	vec_free(&selection->conditions);
	boot_order_free(&selection->boot_order);
}

static struct condition *find_condition(const struct selection *selection, const char *key)
{
	vec_for_each(condition, &selection->conditions)
		if (!strcmp(condition->key.name, key))
			return condition;
	return NULL;
}

static int refuse_twice(const char *key, struct error *err)
{
	error_describe(err, -EINVAL,
		       "'%s' is selected twice: for both sides, and again by --old or --new", key);
	return error_advise(err, "Select it only with --old and --new.");
}

int selection_narrow(struct selection *selection, const struct selection *common, struct error *err)
{
	if (selection->since.kind && common->since.kind)
		return refuse_twice("since", err);
	if (selection->until.kind && common->until.kind)
		return refuse_twice("until", err);
	selection->since = common->since.kind ? common->since : selection->since;
	selection->until = common->until.kind ? common->until : selection->until;
	vec_for_each(condition, &common->conditions) {
		if (find_condition(selection, condition->key.name))
			return refuse_twice(condition->key.name, err);
		vec_for_each(value, &condition->values)
			add_condition(selection, condition->key.name, *value, err);
	}
	return selection_check(selection, err);
}

bool selection_counts_from_marks(const struct selection *selection)
{
	return selection->since.kind == TIME_SPEC_FROM_MARK ||
	       selection->until.kind == TIME_SPEC_FROM_MARK;
}

bool selection_names_marks(const struct selection *selection)
{
	return find_condition(selection, "mark") || selection_counts_from_marks(selection);
}

bool selection_needs_boot_order(const struct selection *selection)
{
	return selection->boot_order.end_ns || selection->since.kind == TIME_SPEC_BEFORE_END ||
	       selection->until.kind == TIME_SPEC_BEFORE_END || find_condition(selection, "boot");
}

/* As journalctl counts: 0 is a board's last boot and -1 the one before. 1 is the folder's first. */
static bool is_boot(const struct boot *boot, const char *value)
{
	u64 number;

	if (!boot || !parse_u64(value + (*value == '-'), &number))
		return false;
	return number == (number && *value != '-' ? boot->number : boot->later);
}

static bool fits(const char *pattern, const char *text)
{
	return pattern && !fnmatch(pattern, text, 0);
}

/* Not an ordinary alias, or "__*" would take most of the C library. */
static bool fits_folded(const char *pattern, const struct row_frame *place)
{
	const struct aliases *aliases =
		pattern ? symbolizer_aliases(place->symbolizer, place->frame) : NULL;

	for (size_t i = 0; aliases && aliases->are_folded && i < aliases->names.len; i++)
		if (fits(pattern, dict_string(place->dict, aliases->names.at[i])))
			return true;
	return false;
}

static bool has_inlined(const struct condition *condition, int index, const struct row_frame *place)
{
	const struct source_frame *chain;
	size_t len = symbolizer_inlined(place->symbolizer, place->frame, &chain);

	for (size_t i = 0; i + 1 < len; i++) {
		const char *name = dict_string(place->dict, chain[i].symbol);

		if (!strcmp(condition->values.at[index], name) ||
		    fits(condition->patterns.at[index], name))
			return true;
	}
	return false;
}

static bool has_other_name(const struct selection *selection, const struct condition *condition,
			   int index, const struct row_frame *place)
{
	if (condition->key.kind == KEY_SYMBOL &&
	    (fits_folded(condition->patterns.at[index], place) ||
	     (selection->any_frame && has_inlined(condition, index, place))))
		return true;
	return key_answers_to(&condition->key, place, condition->values.at[index]);
}

bool selection_takes_mark(const struct selection *selection, const char *text)
{
	const struct condition *condition = find_condition(selection, "mark");

	for (size_t i = 0; condition && i < condition->values.len; i++)
		if (!strcmp(condition->values.at[i], text) || fits(condition->patterns.at[i], text))
			return true;
	return !condition;
}

int selection_find_value(const struct selection *selection, const struct condition *condition,
			 const struct row_frame *place, int after)
{
	const struct sort_key *key = &condition->key;
	u32 id = key_value(key, place);
	const char *actual = dict_string(place->dict, id);
	const struct boot *boot = key->kind == KEY_PROPERTY && !strcmp(key->name, "boot") ?
					  boot_order_find(&selection->boot_order, id) :
					  NULL;

	for (int i = after + 1; i < (int)condition->values.len; i++)
		if (!strcmp(condition->values.at[i], actual) ||
		    (id != ID_NONE && fits(condition->patterns.at[i], actual)) ||
		    (HAS_FRAME_KEYS && has_other_name(selection, condition, i, place)) ||
		    is_boot(boot, condition->values.at[i]))
			return i;
	return -1;
}

/* Such a date was read off a clock that was never set, as by a script on the board. */
static bool is_of_unset_clock(const struct time_spec *time)
{
	return time->kind == TIME_SPEC_DATE && time->ns < EARLIEST_DATE_NS;
}

/* Where the window lies on the clock that @time goes by. */
static struct dates span_by(const struct selection *selection, const struct time_spec *time,
			    const struct row_frame *place, const struct dates *dates)
{
	const struct window *window = place->window;

	if (time->kind == TIME_SPEC_AFTER_BOOT)
		return (struct dates){ window->end_ns, (s64)window->start_ns, (s64)window->end_ns };
	if (time->kind == TIME_SPEC_FROM_MARK) {
		u64 mark_ns = dict_find_number(place->dict, window->origin, "mark_ns");

		return (struct dates){ mark_ns, (s64)(window->start_ns - mark_ns),
				       (s64)(window->end_ns - mark_ns) };
	}
	if (time->kind == TIME_SPEC_BEFORE_END)
		return boot_order_place(&selection->boot_order, place->dict, window);
	if (is_of_unset_clock(&selection->since) || is_of_unset_clock(&selection->until))
		return (struct dates){ dates->end_ns, dates->start_ns, dates->end_ns };
	return *dates;
}

static s64 time_spec_ns(const struct selection *selection, const struct time_spec *time)
{
	return time->ns + (time->kind == TIME_SPEC_BEFORE_END ? selection->boot_order.end_ns : 0);
}

static bool passes(const struct selection *selection, const struct time_spec *time,
		   const struct row_frame *place, const struct dates *dates,
		   struct warnings *warnings)
{
	enum window_part part = selection_cuts_exactly(selection, place->window) ? PART_ANY :
										   selection->part;
	s64 ns = time_spec_ns(selection, time);
	struct dates span;

	if (!time->kind)
		return true;
	span = span_by(selection, time, place, dates);
	if (!span.known) {
		warn(warnings, "--since and --until leave out the windows that have no date");
		return false;
	}
	if (part == PART_MIDDLE)
		span.start_ns = dates_middle_ns(&span);
	if (time == &selection->until)
		return span.start_ns < ns;
	return part == PART_ANY ? span.end_ns > ns : span.start_ns >= ns;
}

bool selection_spans(const struct selection *selection, const struct row_frame *place,
		     const struct dates *dates, struct warnings *warnings)
{
	return passes(selection, &selection->since, place, dates, warnings) &&
	       passes(selection, &selection->until, place, dates, warnings);
}

bool selection_cuts_exactly(const struct selection *selection, const struct window *window)
{
	return selection->part != PART_START && window_can_be_cut(window);
}

/* @time on the window's own clock, but no further out than the window's edges. */
static u64 time_within(const struct selection *selection, const struct time_spec *time,
		       const struct row_frame *place, const struct dates *dates)
{
	struct dates span = span_by(selection, time, place, dates);
	s64 ns = MIN(MAX(time_spec_ns(selection, time), span.start_ns), span.end_ns);

	return place->window->start_ns + (u64)(ns - span.start_ns);
}

void selection_time_in(const struct selection *selection, const struct row_frame *place,
		       const struct dates *dates, u64 *start_ns, u64 *end_ns)
{
	const struct time_spec *since = &selection->since, *until = &selection->until;

	*start_ns = since->kind ? time_within(selection, since, place, dates) :
				  place->window->start_ns;
	*end_ns = until->kind ? time_within(selection, until, place, dates) : place->window->end_ns;
}

static u64 precision_ns(const struct time_spec *time)
{
	return time->ns % (s64)NS_PER_S ? NS_PER_MS : NS_PER_S;
}

bool selection_is_overhung(const struct selection *selection, const struct row_frame *place,
			   const struct dates *dates)
{
	u64 start_ns, end_ns;

	selection_time_in(selection, place, dates, &start_ns, &end_ns);
	return start_ns - place->window->start_ns >= precision_ns(&selection->since) ||
	       place->window->end_ns - end_ns >= precision_ns(&selection->until);
}

bool selection_takes_origin(const struct selection *selection, const struct row_frame *place)
{
	vec_for_each(condition, &selection->conditions)
		if (key_is_of_window(&condition->key) &&
		    selection_find_value(selection, condition, place, -1) < 0)
			return false;
	return true;
}

bool selection_takes_window(const struct selection *selection, const struct row_frame *place,
			    const struct dates *dates, struct warnings *warnings)
{
	if (!selection_takes_origin(selection, place) ||
	    !selection_spans(selection, place, dates, warnings))
		return false;
	vec_for_each(condition, &selection->conditions) {
		if (condition->key.needs & ~place->window->keys) {
			warn(warnings,
			     "--where leaves out the windows that do not have the key '%s'%s",
			     condition->key.name, key_absence_reason(&condition->key));
			return false;
		}
	}
	return true;
}

/* A process's main thread keeps its name. */
static bool might_match(const struct condition *condition, const struct row_frame *place)
{
	const struct dict *dict = place->dict;
	const char *process = dict_string(dict, dict_task(dict, place->row->key.task).process);
	bool names_other_thread = false;

	if (!strcmp(process, UNSAMPLED_NAME))
		return condition->key.kind != KEY_CPU && condition->key.kind != KEY_PMU;
	vec_for_each(value, &condition->values)
		names_other_thread |= strcmp(*value, process) != 0;
	return (condition->key.kind != KEY_COMM || names_other_thread) &&
	       key_is_pooled(&condition->key, place);
}

bool selection_might_take_row(const struct selection *selection, const struct row_frame *place)
{
	vec_for_each(condition, &selection->conditions)
		if (!key_is_of_window(&condition->key) &&
		    selection_find_value(selection, condition, place, -1) < 0 &&
		    !might_match(condition, place))
			return false;
	return true;
}

bool selection_takes_row(const struct selection *selection, const struct row_frame *place)
{
	vec_for_each(condition, &selection->conditions)
		if (!key_is_of_window(&condition->key) &&
		    selection_find_value(selection, condition, place, -1) < 0)
			return false;
	return true;
}

static bool is_of_task_or_context(const struct sort_key *key)
{
	return !key_is_of_window(key) && !key_is_of_frame(key) && key->kind != KEY_CPU &&
	       key->kind != KEY_PMU;
}

bool selection_shows_dormant(const struct selection *selection, const sort_key_vec *keys)
{
	vec_for_each(condition, &selection->conditions)
		if (is_of_task_or_context(&condition->key))
			return true;
	return keys && keys_have(keys, KEY_CONTEXT);
}
