// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "report/selection.h"

int moment_parse(struct moment *moment, const char *text, struct error *err)
{
	u64 ns;

	*moment = (struct moment){ .set = true };
	if (parse_date(text, &moment->ns))
		return 0;
	/* A bare number might be a year as well as seconds. */
	if (text[strspn(text, "0123456789.")] && parse_duration(text, &ns)) {
		moment->before_end = true;
		moment->ns = (s64)ns;
		return 0;
	}
	error_describe(err, -EINVAL, "'%s' is no date and no duration", text);
	return error_advise(err, "Write 2026-03-01, '2026-03-01 12:30', 2026-03-01T12:30:00+01:00, "
				 "or 2h to count back from the end.");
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
			vec_push(&old->values, mem_strdup(value));
			return 0;
		}
	}
	vec_push(&added.values, mem_strdup(value));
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
		ret = moment_parse(&selection->since, text_trim(value), err);
	else if (!strcasecmp(name, "until"))
		ret = moment_parse(&selection->until, text_trim(value), err);
	else
		ret = add_condition(selection, name, text_trim(value), err);
	free(copy);
	return ret;
}

int selection_check(const struct selection *selection, struct error *err)
{
	const struct moment *since = &selection->since, *until = &selection->until;

	if (!since->set || !until->set || since->before_end != until->before_end ||
	    (since->before_end ? since->ns >= until->ns : since->ns <= until->ns))
		return 0;
	error_describe(err, -EINVAL, "--since is later than --until");
	return error_advise(err, "Swap them. A duration counts back from the recording's end.");
}

void selection_free(struct selection *selection)
{
	vec_for_each(condition, &selection->conditions) {
		free(condition->key.name);
		string_vec_free(&condition->values);
	}
	vec_free(&selection->conditions);
	vec_free(&selection->boots);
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
	error_describe(err, -EINVAL, "'%s' is given both for one side and for both", key);
	return error_advise(err, "Give it to --old and to --new instead.");
}

int selection_narrow(struct selection *selection, const struct selection *common, struct error *err)
{
	if (selection->since.set && common->since.set)
		return refuse_twice("since", err);
	if (selection->until.set && common->until.set)
		return refuse_twice("until", err);
	selection->since = common->since.set ? common->since : selection->since;
	selection->until = common->until.set ? common->until : selection->until;
	vec_for_each(condition, &common->conditions) {
		if (find_condition(selection, condition->key.name))
			return refuse_twice(condition->key.name, err);
		vec_for_each(value, &condition->values)
			add_condition(selection, condition->key.name, *value, err);
	}
	return selection_check(selection, err);
}

bool selection_names_marks(const struct selection *selection)
{
	return find_condition(selection, "mark");
}

bool selection_needs_survey(const struct selection *selection)
{
	return selection->since.before_end || selection->until.before_end ||
	       find_condition(selection, "boot");
}

void selection_survey(struct selection *selection, const struct dict *dict,
		      const struct window *window, const struct dates *dates)
{
	struct boot boot = {
		.board = dict_find_property(dict, window->origin, "board"),
		.id = dict_find_property(dict, window->origin, "boot"),
		.number = boot_number_of(dict, window),
		.date_ns = dates->known ? dates->start_ns : 0,
	};

	if (dates->known)
		selection->end_ns = MAX(selection->end_ns, dates->end_ns);
	for (size_t i = selection->boots.len; i--;)
		if (selection->boots.at[i].id == boot.id)
			return;
	vec_push(&selection->boots, boot);
}

/* As journalctl counts: 0 is a board's last boot and -1 the one before. 1 is the folder's first. */
static bool is_boot(const struct selection *selection, const struct boot *boot, const char *value)
{
	u64 number, later = 0;

	if (!parse_u64(value + (*value == '-'), &number))
		return false;
	if (number && *value != '-')
		return boot->number == number;
	vec_for_each(other, &selection->boots)
		later += other->board == boot->board &&
			 (COMPARE(other->number, boot->number) ?:
				  COMPARE(other->date_ns, boot->date_ns)) > 0;
	return later == number;
}

static void name_boots(const struct selection *selection, const struct dict *dict,
		       struct condition *condition)
{
	size_t given = condition->values.len;

	vec_for_each(boot, &selection->boots)
		for (size_t i = 0; boot->id && i < given; i++)
			if (is_boot(selection, boot, condition->values.at[i]))
				vec_push(&condition->values,
					 mem_strdup(dict_string(dict, boot->id)));
}

static void fix_moment(struct moment *moment, s64 end_ns)
{
	if (moment->before_end)
		moment->ns = end_ns - moment->ns;
	moment->before_end = false;
}

void selection_end_survey(struct selection *selection, const struct dict *dict)
{
	fix_moment(&selection->since, selection->end_ns);
	fix_moment(&selection->until, selection->end_ns);
	if (find_condition(selection, "boot"))
		name_boots(selection, dict, find_condition(selection, "boot"));
}

void selection_warn_of_overhang(const struct selection *selection, const struct dates *covered,
				struct warnings *warnings)
{
	const struct moment *since = &selection->since, *until = &selection->until;
	char from[DATE_TEXT_BYTES], to[DATE_TEXT_BYTES];

	if (covered->known && ((since->set && covered->start_ns + (s64)NS_PER_S <= since->ns) ||
			       (until->set && covered->end_ns - (s64)NS_PER_S >= until->ns)))
		warn(warnings, "the range cuts through windows, so this really covers %s to %s",
		     format_date(covered->start_ns, from), format_date(covered->end_ns, to));
}

static bool holds(const struct condition *condition, const struct place *place)
{
	const char *actual = dict_string(place->dict, key_value(&condition->key, place));

	vec_for_each(value, &condition->values)
		if (!strcmp(*value, actual))
			return true;
	return false;
}

bool selection_takes_window(const struct selection *selection, const struct place *place,
			    const struct dates *dates, struct warnings *warnings)
{
	s64 start_ns = selection->by_middle ? dates->start_ns / 2 + dates->end_ns / 2 :
					      dates->start_ns;
	s64 end_ns = selection->by_middle ? start_ns + 1 : dates->end_ns;

	if ((selection->since.set || selection->until.set) && !dates->known) {
		warn(warnings, "--since and --until leave out the windows that have no date");
		return false;
	}
	if ((selection->since.set && end_ns <= selection->since.ns) ||
	    (selection->until.set && start_ns >= selection->until.ns))
		return false;

	vec_for_each(condition, &selection->conditions) {
		if (condition->key.needs & ~place->window->keys) {
			warn(warnings, "--where leaves out the windows that do not have '%s'",
			     condition->key.name);
			return false;
		}
		if (condition->key.kind == KEY_PROPERTY && !holds(condition, place))
			return false;
	}
	return true;
}

bool selection_takes_row(const struct selection *selection, const struct place *place)
{
	vec_for_each(condition, &selection->conditions)
		if (condition->key.kind != KEY_PROPERTY && !holds(condition, place))
			return false;
	return true;
}
