// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/name_guess.h"
#include "base/text.h"
#include "query/where_check.h"

#define MAX_VALUES_SHOWN 10

struct value_count {
	u32 value;
	double samples;
};

/* What has been seen of one condition's key. */
struct key_check {
	struct condition *condition;
	struct sort_key namesake;
	bool namesake_matches;
	bool *exists; /* by the condition's values: whatever the other conditions say */
	bool *selected; /* and where they hold too */
	struct id_table all; /* these two are of struct value_count, and differ likewise */
	struct id_table within;
	int found; /* the value of the place at hand */
};

struct where_check {
	struct selection *selection;
	struct dict *dict;
	struct symbolizer *symbolizer;
	VEC(struct key_check) keys;
	size_t unselected; /* values that have not matched yet */
	struct id_table labels; /* of struct value_count: the names of all */
	bool any_in_span;
	struct coverage coverage; /* of the windows that meet the conditions */
};

static void counts_init(struct id_table *counts)
{
	id_table_init(counts, sizeof(u32), sizeof(struct value_count));
}

static void count_value(struct id_table *counts, u32 value, double samples)
{
	if (value != ID_NONE)
		((struct value_count *)id_table_entry(counts, &value))->samples += samples;
}

struct where_check *where_check_new(struct selection *selection, struct dict *dict,
				    struct symbolizer *symbolizer)
{
	struct where_check *check = mem_new(struct where_check);

	*check = (struct where_check){ .selection = selection,
				       .dict = dict,
				       .symbolizer = symbolizer };
	counts_init(&check->labels);
	vec_for_each(condition, &selection->conditions) {
		struct key_check key = { .condition = condition };

		key.namesake = key_namesake(&condition->key);
		key.exists = mem_zalloc(condition->values.len, sizeof(bool));
		key.selected = mem_zalloc(condition->values.len, sizeof(bool));
		counts_init(&key.all);
		counts_init(&key.within);
		vec_push(&check->keys, key);
		check->unselected += condition->values.len;
	}
	return check;
}

void where_check_free(struct where_check *check)
{
	vec_for_each(key, &check->keys) {
		free(key->namesake.name);
		free(key->exists);
		free(key->selected);
		id_table_free(&key->all);
		id_table_free(&key->within);
	}
	vec_free(&check->keys);
	id_table_free(&check->labels);
	free(check);
}

bool where_check_is_needed(const struct selection *selection)
{
	vec_for_each(condition, &selection->conditions)
		if (!key_is_of_window(&condition->key) || condition->values.len > 1)
			return true;
	return selection_names_marks(selection);
}

static void add_labels(struct where_check *check, const struct row_frame *place)
{
	u32 list = place->window->origin;

	for (; list >= ID_FIRST_FREE; list = dict_property(place->dict, list).next) {
		u32 name = dict_property(place->dict, list).key;

		if (text_starts_with(dict_string(place->dict, name), KEY_LABEL_PREFIX))
			count_value(&check->labels, name, 1);
	}
	vec_for_each(key, &check->keys) {
		struct condition other = *key->condition;

		other.key = key->namesake;
		if (key->namesake.name)
			key->namesake_matches |=
				selection_find_value(check->selection, &other, place, -1) >= 0;
	}
}

/* A boot has several names. Returns how many @marks are new. */
static size_t mark_found(const struct where_check *check, const struct key_check *key,
			 const struct row_frame *place, bool *marks)
{
	size_t added = 0;

	for (int i = key->found; i >= 0;
	     i = selection_find_value(check->selection, key->condition, place, i)) {
		added += !marks[i];
		marks[i] = true;
	}
	return added;
}

/* Of the window's keys if @place has no row, and of the row's if it has. Returns how many fail. */
static size_t find_values(struct where_check *check, const struct row_frame *place, double samples)
{
	size_t misses = 0;

	vec_for_each(key, &check->keys) {
		if (key_is_of_window(&key->condition->key) != !place->row)
			continue;
		key->found = selection_find_value(check->selection, key->condition, place, -1);
		count_value(&key->all, key_value(&key->condition->key, place), samples);
		mark_found(check, key, place, key->exists);
		misses += key->found < 0;
	}
	return misses;
}

/* A key's value counts as within the selection if no other key stands in the way. */
static void add_row(struct where_check *check, const struct row_frame *place, size_t misses)
{
	vec_for_each(key, &check->keys) {
		if (misses > (key->found < 0))
			continue;
		count_value(&key->within, key_value(&key->condition->key, place),
			    (double)place->row->samples);
		if (!misses)
			check->unselected -= mark_found(check, key, place, key->selected);
	}
}

static bool has_frame_key(const struct where_check *check)
{
	vec_for_each(key, &check->keys)
		if (key_is_of_frame(&key->condition->key))
			return true;
	return false;
}

static void add_callers(struct where_check *check, struct row_frame place, size_t misses)
{
	for (u32 i = 0; i < place.window->rows.len; i++) {
		struct stack stack;

		place.row = window_row(place.window, i);
		stack = dict_stack(place.dict, place.row->key.stack);
		while (stack.caller != ID_NONE) {
			stack = dict_stack(place.dict, stack.caller);
			place.frame = stack.frame;
			add_row(check, &place,
				misses + find_values(check, &place, (double)place.row->samples));
		}
	}
}

bool where_check_add(struct where_check *check, const struct window *window,
		     const struct dates *dates)
{
	struct row_frame place = { check->dict, check->symbolizer, window, NULL, ID_NONE };
	bool in_span = selection_spans(check->selection, &place, dates, NULL);
	size_t misses = find_values(check, &place, 1);

	add_labels(check, &place);
	if (!misses) {
		coverage_add(&check->coverage, check->dict, window, dates);
		check->any_in_span |= in_span;
	}
	/* Naming the frames of other windows would ask for the files of other firmware. */
	if (!in_span || (misses && has_frame_key(check)))
		return false;
	window_for_each_leaf(leaf, window, check->dict) {
		place.row = leaf.row;
		place.frame = leaf.frame;
		add_row(check, &place,
			misses + find_values(check, &place, (double)place.row->samples));
	}
	if (check->selection->any_frame && has_frame_key(check))
		add_callers(check, place, misses);
	return !check->unselected && check->any_in_span;
}

static bool any_exists(const struct key_check *key)
{
	return memchr(key->exists, true, key->condition->values.len);
}

bool where_check_switch_keys(struct where_check *check)
{
	bool switched = false;

	vec_for_each(key, &check->keys) {
		if (any_exists(key) || !key->namesake_matches)
			continue;
		free(key->condition->key.name);
		key->condition->key = key->namesake;
		key->namesake.name = NULL;
		switched = true;
	}
	return switched;
}

static int compare_counts(const void *left, const void *right)
{
	const struct value_count *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->value, b->value);
}

static void append_value(char **text, const struct where_check *check, u32 value)
{
	const struct boot *boot = boot_order_find(&check->selection->boot_order, value);

	if (!boot)
		text_append(text, "'%s'", dict_string(check->dict, value));
	else if (boot->number)
		text_append(text, "%llu or %lld", boot->number, -(s64)boot->later);
	else
		text_append(text, "%s or %lld", dict_string(check->dict, value), -(s64)boot->later);
}

/* The most frequent come first, and the one that @wanted may be a misspelling of comes last. */
static char *list_values(const struct where_check *check, const struct id_table *counts,
			 const char *wanted)
{
	VEC(struct value_count) sorted = {};
	struct guess guess = { .wanted = wanted };
	char *text = NULL;

	for (u32 i = 0; i < counts->len; i++) {
		vec_push(&sorted, *(const struct value_count *)id_table_at(counts, i));
		guess_offer(&guess, dict_string(check->dict, vec_last(&sorted)->value));
	}
	vec_sort(&sorted, compare_counts);
	for (size_t i = 0; i < MIN(sorted.len, MAX_VALUES_SHOWN); i++) {
		text_append(&text, "%s", i ? ", " : "");
		append_value(&text, check, sorted.at[i].value);
	}
	if (sorted.len > MAX_VALUES_SHOWN)
		text_append(&text, " and %zu more%s%s%s", sorted.len - MAX_VALUES_SHOWN,
			    *guess.best ? ", among them '" : "", guess.best,
			    *guess.best ? "'" : "");
	vec_free(&sorted);
	return text;
}

/* Returns what to say of a value that selects nothing, or NULL if another filter is to blame. */
static char *explain_value(const struct where_check *check, const struct key_check *key,
			   size_t index)
{
	const char *name = key->condition->key.name, *value = key->condition->values.at[index];
	bool is_label = text_starts_with(name, KEY_LABEL_PREFIX), narrowed;
	const struct id_table *counts = key->within.len ? &key->within : &key->all;
	char *values, *text;

	if (key->exists[index] && !key->within.len)
		return NULL;
	/* The rows of windows outside the selection were not looked at. */
	if (!counts->len && !key_is_of_window(&key->condition->key) && !check->any_in_span)
		return NULL;
	if (!counts->len) {
		values = is_label ? list_values(check, &check->labels, name) : NULL;
		text = mem_printf("has no '%s'%s%s", name, values ? "; it has " : "",
				  values ?: key_absence_reason(&key->condition->key));
	} else {
		narrowed = key->within.len &&
			   (check->keys.len > 1 || check->selection->since.kind ||
			    check->selection->until.kind);
		values = list_values(check, counts, value);
		text = mem_printf("has no samples with %s=%s%s %s is one of %s", name, value,
				  narrowed ? " among those that the other filters select; there," :
					     "; its",
				  name, values);
	}
	free(values);
	return text;
}

void where_check_warn(const struct where_check *check, struct warnings *warnings)
{
	const char *subject = check->selection->subject ?: "the recording";
	char *text = check->any_in_span ? NULL : coverage_text(&check->coverage);

	if (text)
		warn(warnings, "%s has nothing in that span of time; %s %s", subject,
		     check->keys.len ? "what the other filters select covers" : "it covers", text);
	free(text);
	vec_for_each(key, &check->keys) {
		for (size_t i = 0; i < key->condition->values.len; i++) {
			text = key->selected[i] ? NULL : explain_value(check, key, i);
			if (text)
				warn(warnings, "%s %s", subject, text);
			free(text);
		}
	}
}
