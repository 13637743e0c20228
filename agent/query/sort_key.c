// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "query/sort_key.h"

static const struct {
	const char *name;
	const char *perf_name;
	enum key_kind kind;
	u32 needs;
} known_keys[] = {
	{ "comm", "", KEY_COMM, WINDOW_HAS_COMM },
	{ "process", "", KEY_PROCESS, WINDOW_HAS_PROCESS },
	{ "pid", "", KEY_PID, WINDOW_HAS_PID },
	{ "tid", "", KEY_TID, WINDOW_HAS_TID },
	{ "ancestry", "", KEY_ANCESTRY, WINDOW_HAS_ANCESTRY },
	{ "command", "", KEY_COMMAND, WINDOW_HAS_COMMAND },
	{ "dso", "", KEY_DSO, 0 },
	{ "symbol", "sym", KEY_SYMBOL, 0 },
	{ "srcline", "", KEY_SRCLINE, 0 },
	{ "context", "", KEY_CONTEXT, WINDOW_HAS_CONTEXT },
	{ "cpu", "", KEY_CPU, WINDOW_HAS_CPU },
	{ "pmu", "", KEY_PMU, 0 },
	{ "board", "", KEY_IDENTITY, 0 },
	{ "firmware", "", KEY_IDENTITY, 0 },
	{ "boot", "", KEY_PROPERTY, 0 },
	{ "mark", "", KEY_PROPERTY, 0 },
};

int key_parse(struct sort_key *key, const char *name, struct error *err)
{
	char *choices = NULL;

	if (!strncasecmp(name, KEY_LABEL_PREFIX, strlen(KEY_LABEL_PREFIX)) &&
	    name[strlen(KEY_LABEL_PREFIX)]) {
		*key = (struct sort_key){ KEY_PROPERTY,
					  mem_printf(KEY_LABEL_PREFIX "%s", strchr(name, ':') + 1),
					  0 };
		return 0;
	}
	array_for_each(known, known_keys) {
		if (!strcasecmp(name, known->name) ||
		    (*name && !strcasecmp(name, known->perf_name))) {
			*key = (struct sort_key){ known->kind, NULL, known->needs };
			if (!HAS_FRAME_KEYS && key_is_of_frame(key))
				return error_set(err, -EINVAL,
						 "this build names no code, so it has no key '%s'",
						 name);
			key->name = mem_strdup(known->name);
			return 0;
		}
	}

	array_for_each(known, known_keys)
		text_append(&choices, "%s, ", known->name);
	error_describe(err, -EINVAL, "unknown key '%s'", name);
	error_advise(err, "The keys are %sand " KEY_LABEL_PREFIX "NAME.", choices);
	free(choices);
	return -EINVAL;
}

static int add_key(sort_key_vec *keys, const char *name, struct error *err)
{
	struct sort_key key;
	int ret = key_parse(&key, name, err);

	if (ret)
		return ret;
	vec_for_each(old, keys) {
		if (!strcmp(old->name, key.name)) {
			free(key.name);
			return 0;
		}
	}
	vec_push(keys, key);
	return 0;
}

int keys_parse(sort_key_vec *keys, const char *list, struct error *err)
{
	string_vec names = {};
	int ret;

	text_split(list, ",", &names);
	ret = names.len ? 0 : add_key(keys, list, err);
	vec_for_each(name, &names)
		ret = ret ?: add_key(keys, *name, err);
	string_vec_free(&names);
	return ret;
}

void keys_free(sort_key_vec *keys)
{
	vec_for_each(key, keys)
		free(key->name);
	vec_free(keys);
}

bool keys_have(const sort_key_vec *keys, enum key_kind kind)
{
	vec_for_each(key, keys)
		if (key->kind == kind)
			return true;
	return false;
}

bool keys_name_marks(const sort_key_vec *keys)
{
	vec_for_each(key, keys)
		if (!strcmp(key->name, "mark"))
			return true;
	return false;
}

struct sort_key key_namesake(const struct sort_key *key)
{
	if (key->kind == KEY_IDENTITY)
		return (struct sort_key){ KEY_PROPERTY, mem_strdup(key->name), 0 };
	if (text_starts_with(key->name, KEY_LABEL_PREFIX))
		return (struct sort_key){};
	return (struct sort_key){ KEY_PROPERTY, mem_printf(KEY_LABEL_PREFIX "%s", key->name), 0 };
}

const char *key_absence_reason(const struct sort_key *key)
{
	if (key->kind == KEY_COMMAND)
		return "; command lines are stored only with --args";
	if (key->kind == KEY_ANCESTRY)
		return "; imports and the recordings of older releases lack it";
	return "";
}

bool key_is_identity(const char *name)
{
	array_for_each(known, known_keys)
		if (!strcmp(name, known->name))
			return known->kind == KEY_IDENTITY;
	return false;
}

u32 identity_of(const struct dict *dict, const struct window *window, const char *name)
{
	char label[32];
	u32 value;

	snprintf(label, sizeof(label), KEY_LABEL_PREFIX "%s", name);
	value = dict_find_property(dict, window->origin, label);
	return value >= ID_FIRST_FREE ? value : dict_find_property(dict, window->origin, name);
}

static u32 number_value(struct dict *dict, u32 number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	return dict_add_string(dict, text);
}

const char *context_name(enum context context)
{
	static const char *const names[] = {
		[CONTEXT_USER] = "user",
		[CONTEXT_KERNEL] = "kernel",
		[CONTEXT_SOFTIRQ] = "softirq",
		[CONTEXT_HARDIRQ] = "hardirq",
		[CONTEXT_IDLE] = "idle",
		[CONTEXT_SLEEP] = "sleep",
		[CONTEXT_DORMANT] = "dormant",
		[CONTEXT_LOCK] = "lock",
		[CONTEXT_UNINTERRUPTIBLE] = "uninterruptible",
		[CONTEXT_PREEMPTED] = "preempted",
		[CONTEXT_WOKEN] = "woken",
	};

	return context < ARRAY_SIZE(names) ? names[context] : "[unknown]";
}

/* As ps shows a process that has no command line. */
static u32 bracketed(struct dict *dict, u32 name)
{
	char text[64];

	if (*dict_string(dict, name) == '[')
		return name;
	snprintf(text, sizeof(text), "[%s]", dict_string(dict, name));
	return dict_add_string(dict, text);
}

static u32 name_or_unknown(struct dict *dict, u32 name)
{
	return name ?: dict_add_string(dict, "[unknown]");
}

static u32 task_value(const struct sort_key *key, const struct row_frame *place)
{
	struct task task = dict_task(place->dict, place->row->key.task);

	if (place->row->key.task == ID_DAMAGED)
		return ID_DAMAGED;
	if (key->kind == KEY_PID || key->kind == KEY_TID)
		return number_value(place->dict, key->kind == KEY_PID ? task.pid : task.tid);
	if (key->kind == KEY_COMM)
		return name_or_unknown(place->dict, task.comm);
	task.process = name_or_unknown(place->dict, task.process);
	if (key->kind == KEY_COMMAND)
		return task.command ?: bracketed(place->dict, task.process);
	return key->kind == KEY_ANCESTRY && task.ancestry ? task.ancestry : task.process;
}

u32 key_srcline(struct symbolizer *symbolizer, u32 frame)
{
	const struct source_frame *chain;

	symbolizer_inlined(symbolizer, frame, &chain);
	return chain->srcline;
}

static u32 frame_value(const struct sort_key *key, const struct row_frame *place)
{
	if (key->kind == KEY_SRCLINE)
		return key_srcline(place->symbolizer, place->frame);
	return key->kind == KEY_DSO ? symbolizer_dso(place->symbolizer, place->frame) :
				      symbolizer_symbol(place->symbolizer, place->frame);
}

u32 key_value(const struct sort_key *key, const struct row_frame *place)
{
	if (key->needs & ~place->window->keys)
		return ID_NONE;
	if (HAS_FRAME_KEYS && key_is_of_frame(key))
		return frame_value(key, place);

	switch (key->kind) {
	case KEY_CONTEXT:
		return dict_add_string(place->dict, context_name(place->row->key.context));
	case KEY_CPU:
		return number_value(place->dict, place->row->key.cpu);
	case KEY_PMU:
		return place->window->events.at[place->row->key.event].pmu;
	case KEY_IDENTITY:
		return identity_of(place->dict, place->window, key->name);
	case KEY_PROPERTY:
		return dict_find_property(place->dict, place->window->origin, key->name);
	default:
		return task_value(key, place);
	}
}

bool key_is_pooled(const struct sort_key *key, const struct row_frame *place)
{
	const char *value = dict_string(place->dict, key_value(key, place));

	return key->kind == KEY_ANCESTRY ? text_starts_with(value, OTHER_NAME ";") :
					   !strcmp(value, OTHER_NAME);
}

u32 boot_id_of(const struct dict *dict, const struct window *window)
{
	u32 id = dict_find_property(dict, window->origin, "boot");

	return id >= ID_FIRST_FREE ? id : ID_NONE;
}

bool key_answers_to(const struct sort_key *key, const struct row_frame *place, const char *name)
{
	if (key->kind == KEY_DSO)
		return symbolizer_dso_is(place->symbolizer, place->frame, name);
	return key->kind == KEY_SYMBOL &&
	       symbolizer_symbol_is(place->symbolizer, place->frame, name);
}

u64 boot_number_of(const struct dict *dict, const struct window *window)
{
	return dict_find_number(dict, window->origin, "boot_number");
}
